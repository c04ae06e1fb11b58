"""From a figure to its pictures: drawn here, or left for `triptych run` to draw on another core."""

from __future__ import annotations

import base64
import io
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any

from triptych import InputError
from triptych.report.outputs import figure_bytes, missing_glyphs_allowed, write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The environment variable through which `triptych run` names a folder for undrawn figures.
UNDRAWN_VARIABLE = "TRIPTYCH_UNDRAWN"
#: What stands in an output in place of a picture, followed by the name of a file in that folder.
UNDRAWN = "Undrawn: "

SCREEN_DPI = 160
LARGE_PICTURE = 150_000  # bytes; a larger one is stored with 256 colours, to keep notebooks small


def frame(figure: Figure) -> str:
    """Return a slider's frame, as WebP in base 64."""
    _lay_out(figure)
    webp = figure_bytes(figure, "frame.webp", SCREEN_DPI, pil_kwargs={"quality": 80})
    return base64.b64encode(webp).decode()


def still(figure: Figure, name: str) -> str:
    """Return a figure's picture for the page, as PNG in base 64, and save its copies for print."""
    _lay_out(figure)
    png = _screen_picture(figure)
    save_for_print(figure, name)
    return base64.b64encode(png).decode()


def save_for_print(figure: Figure, name: str) -> None:
    figure.set_layout_engine(None)  # These copies keep the layout as it is.
    write(f"{name}.png", figure)
    write(f"{name}.pdf", figure)


def now_or_later(draw: Callable[..., str], *arguments: Any) -> str:
    """Return a picture, or under `triptych run` a note of where its figure was left."""
    if not (folder := os.environ.get(UNDRAWN_VARIABLE)):
        return draw(*arguments)

    import cloudpickle  # since a figure may hold a local function, as a tick formatter
    from matplotlib import rcParams

    style = {key: rcParams[key] for key in rcParams if key != "backend"}
    try:
        with NamedTemporaryFile(dir=folder, delete=False) as file:
            cloudpickle.dump((style, draw, arguments), file)
    except OSError as error:
        raise InputError(f"Cannot write a figure: {error.strerror or error}.") from None
    return UNDRAWN + Path(file.name).name


def draw_left(path: Path) -> str:
    """Return the picture of a figure that `now_or_later` left, in the style that it had then."""
    from matplotlib import rc_context

    with path.open("rb") as file:
        style, draw, arguments = pickle.load(file)
    with rc_context(style):
        return str(draw(*arguments))


def _lay_out(figure: Figure) -> None:
    """Fix a figure's layout, once. Or `savefig` would draw it twice for every picture."""
    if engine := figure.get_layout_engine():
        own_dpi = figure.dpi
        figure.set_dpi(SCREEN_DPI)
        with missing_glyphs_allowed():
            engine.execute(figure)
        figure.set_dpi(own_dpi)
        figure.set_layout_engine(None)


def _screen_picture(figure: Figure) -> bytes:
    from PIL import Image

    full = figure_bytes(figure, "screen.png", SCREEN_DPI, metadata={"Software": None})
    if len(full) < LARGE_PICTURE:
        return full
    picture = Image.open(io.BytesIO(full)).convert("RGB")
    small = io.BytesIO()
    picture.quantize(dither=Image.Dither.NONE).save(small, format="png")
    return small.getvalue()
