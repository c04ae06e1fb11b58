"""Draw a sheet of pieces, and a reassembled page."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.markers import CARETUP

from triptych.report import figure_text
from triptych.report.style import BLUE, INK, ORANGE, RED
from triptych.shreds.images.page import Box, Page
from triptych.shreds.images.pieces import Pieces

#: Pieces are named on the picture only while the names can be read.
MOST_NAMES = 450
_LETTERS_ACROSS = 70  # that fit side by side over a page
_MOST_PIXELS = 2000  # along a side, beyond which a picture is thinned for drawing


def plot_page(ax: Axes, page: Page, *, back: bool = False, names: bool = False) -> None:
    """Draw one face, with doubtful joins in red and a dashed line over rows of undecided face.

    A triangle points to each gap. The `names` of strips stand beside the print. Those of a grid
    cover it, so it is drawn faintly.
    """
    layout = page.back if back else page.layout
    boxes = page.boxes(layout)
    picture = page.picture(layout, colour=True)
    height, width, _ = picture.shape
    step = max(1, max(height, width) // _MOST_PIXELS)
    alpha = 0.15 if names and page.is_grid else 1
    ax.imshow(picture[::step, ::step], extent=(0, width, height, 0), alpha=alpha)

    for join in page.doubtful:
        box = boxes[page.pieces.backs[join.right] if back else join.left]
        if page.n_columns == 1:
            line = [box.left, box.right], [box.bottom, box.bottom]
        else:
            line = [box.right, box.right], [box.top, box.bottom]
        ax.plot(*line, color=RED, linewidth=1.6, solid_capstyle="butt")
    for join in page.gaps:
        box = boxes[page.pieces.backs[join.right] if back else join.left]
        ax.plot(box.right, height, marker=CARETUP, color=RED, clip_on=False)
    if names:
        _name_pieces(ax, page, boxes, width, height)
    for row in page.undecided:
        ax.axhline(boxes[layout[row][0]].top, color=ORANGE, linestyle="--")
    ax.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    ax.spines[:].set(visible=True, linewidth=0.5)


def _name_pieces(ax: Axes, page: Page, boxes: dict[str, Box], width: int, height: int) -> None:
    """Write each name on its piece in a grid, to the left of a column, or above a row."""
    for name, box in boxes.items():
        x = (box.left + box.right) / 2
        y = (box.top + box.bottom) / 2
        rotation = 90 if len(name) * page.n_columns > _LETTERS_ACROSS else 0
        if page.is_grid:
            _name(ax, name, x, y, va="center", rotation=rotation)
        elif page.n_columns == 1:
            _name(ax, name, -0.01 * width, y, ha="right", va="center")
        else:
            _name(ax, name, x, -0.005 * height, va="bottom", rotation=rotation)


def plot_sheet(ax: Axes, pieces: Pieces, file_name: str) -> None:
    """Draw a picture of many pieces with each one's outline, red if it touched or was left out."""
    picture, outlines = pieces.sheets[file_name]
    ax.imshow(picture, "gray", vmin=0, vmax=255)
    for name, outline in outlines.items():
        if name in pieces.touching or name in pieces.left_out:
            ax.fill(*outline.T[::-1], fill=False, color=RED, linewidth=1.5)
        else:
            ax.fill(*outline.T[::-1], fill=False, color=INK, linewidth=0.5)
        number = name.rpartition("-")[2]
        y, x = (outline.min(axis=0) + outline.max(axis=0)) / 2
        if len(outlines) > 25 and int(number) % 2:  # Crowded numbers take turns on two lines.
            y += 0.03 * len(picture)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        _name(ax, number, x, y, va="center", bbox=box)
    ax.set_axis_off()


def _name(ax: Axes, name: str, x: float, y: float, **style: Any) -> None:
    ax.text(x, y, figure_text(name), color=BLUE, size=6, ha="center").set(**style)
