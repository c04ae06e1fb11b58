"""The look of every figure in the book."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#7F7F7F"
INK = "#222222"

#: The width of the book's text column, in inches.
WIDTH = 7.4
#: The width of a figure that a phone can show.
NARROW = 4.8


def use_style() -> None:
    """Give the figures that follow the book's style, with a font that draws Chinese."""
    import matplotlib.style
    from matplotlib import font_manager
    from noto_cjk_sans_otc import FONT_PATH

    font_manager.fontManager.addfont(str(FONT_PATH))
    matplotlib.style.use(["default", Path(__file__).with_name("triptych.mplstyle")])


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, width: float = WIDTH, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure, by default as wide as the text, and its axes.

    `options` go to `Figure.subplots`. The figure is unknown to pyplot, so it appears only where
    `show_figure` puts it.
    """
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def figure_text(text: object, width: int = 30) -> str:
    r"""Return a reader's text for a figure: on one line, of at most `width`, and never maths.

    >>> print(figure_text("$5 to $10"), figure_text("abcdefghij", width=7))
    \$5 to \$10 abc…hij
    """
    line = " ".join(str(text).split())
    if len(line) > width:
        n_before = width // 2
        n_after = (width - 1) // 2
        line = f"{line[:n_before]}…{line[-n_after:]}"
    if line.startswith("_"):  # a legend would leave out such a label
        line = "\N{ZERO WIDTH SPACE}" + line
    return line.replace("$", r"\$")
