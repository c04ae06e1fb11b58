"""The pictures of a reader's sheets and pages."""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from triptych.report import panels, progress, save, show_figure, state
from triptych.report.outputs import PRINT_DPI
from triptych.shreds.images.page import Page
from triptych.shreds.images.pieces import Picture
from triptych.shreds.images.plots import MOST_NAMES, plot_page, plot_sheet
from triptych.shreds.yours.analyse import Reassembly
from triptych.shreds.yours.read import Bag

#: A report shows at most so many sheets, and so many pages. Every page is saved.
MOST_SHEETS = 12
MOST_PAGES = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class _Face:
    """One face of a page, with its `title` and the `suffix` that tells its files apart."""

    page: Page
    number: int
    title: str
    suffix: str
    is_back: bool = False

    def picture(self) -> Picture:
        layout = self.page.back if self.is_back else self.page.layout
        return self.page.picture(layout, colour=bool(self.page.pieces.colours))


def show_sheets(bag: Bag) -> None:
    """Show what was cut out of each picture of many pieces, if there are such pictures."""
    pieces = bag.pieces
    marked = {*pieces.touching, *pieces.left_out}

    def is_sound(file_name: str) -> bool:
        outlines = pieces.sheets[file_name].outlines
        return file_name not in pieces.unused and marked.isdisjoint(outlines)

    shown = sorted(pieces.sheets, key=is_sound)[:MOST_SHEETS]
    if len(shown) < len(pieces.sheets):
        state(
            "Of the {n_sheets} pictures, {n_sheets_shown} are shown, those with a fault before any"
            " other. `pieces.csv` says where every piece lay.",
            n_sheets=len(pieces.sheets),
            n_sheets_shown=len(shown),
        )
    for number, (file_name, sheet) in enumerate(pieces.sheets.items(), 1):
        if file_name not in shown:
            continue
        figure, ax = _panel_for(sheet.picture)
        plot_sheet(ax, pieces, file_name)
        claim = f"sheet_{number}"
        caption = f"What was cut out of {{{claim}}}, with the number that ends each piece's name."
        if not marked.isdisjoint(sheet.outlines):
            caption += " A piece outlined in red seems to touch another, or was left out."
        if file_name in pieces.unused:
            caption += " Something on it is in no piece."
        show_figure(
            f"sheet-{number}",
            figure,
            caption,
            alt="A picture of pieces on a sheet, each outlined and numbered.",
            chief=False,
            **{claim: file_name},
        )


def show_pages(result: Reassembly) -> None:
    """Show each face of each page, and save it at full resolution and in `pages.pdf`."""
    dpi = result.bag.pieces.dpi
    if len(result.pages) > MOST_PAGES:
        state(
            "The first {n_pages_shown} pages are shown, and all are saved.",
            n_pages_shown=MOST_PAGES,
        )
    for_pdf = []
    for face in _faces(result.pages):
        progress(f"Drawing page {face.number} of {len(result.pages)}")
        picture = face.picture()
        if face.number <= MOST_PAGES:
            _show_face(face, picture)
        about = f"{face.title} at full resolution, unmarked."
        save(f"page{face.suffix}.png", _at_resolution(picture, dpi), about)
        for_pdf.append(_at_resolution(picture, dpi))
    if dpi:
        size = f"at the paper's true size, since the scans have {dpi:.0f} pixels to an inch."
    else:
        size = (
            f"at {PRINT_DPI} pixels to an inch. That need not be the paper's size, since the"
            " pictures do not give their resolution."
        )
    save("pages.pdf", for_pdf, f"Every page in one file, {size}")


def _at_resolution(picture: Picture, dpi: float | None) -> Image.Image:
    """Return a picture that Pillow will save with this resolution, if one is known."""
    image = Image.fromarray(picture)
    image.encoderinfo = {"dpi": (dpi, dpi)} if dpi else {}
    return image


def _faces(pages: list[Page]) -> list[_Face]:
    faces = []
    for number, page in enumerate(pages, 1):
        title = f"Page {number}" if len(pages) > 1 else "The page"
        suffix = f"-{number}" if number > 1 else ""
        faces.append(_Face(page=page, number=number, title=title, suffix=suffix))
        if page.back:  # It is then the only page.
            title = "The other face"
            faces.append(_Face(page=page, number=number, title=title, suffix="-back", is_back=True))
    return faces


def _show_face(face: _Face, picture: Picture) -> None:
    """Show a face with its names. Those of a grid would hide the print, so they get a copy."""
    page = face.page
    names_fit = sum(map(len, page.layout)) <= MOST_NAMES
    with_names = names_fit and not page.is_grid
    figure, ax = _panel_for(picture)
    plot_page(ax, page, back=face.is_back, names=with_names)
    show_figure(
        "back" if face.is_back else f"front{face.suffix}",
        figure,
        _caption(face, with_names),
        alt=f"{face.title}, put together from its pieces.",
        chief=face.number == 1 and not face.is_back,
    )
    if names_fit and page.is_grid:
        figure, ax = _panel_for(picture)
        plot_page(ax, page, back=face.is_back, names=True)
        show_figure(
            f"names{face.suffix}",
            figure,
            "The name of each of those pieces.",
            alt="A faint copy of the page, with names.",
        )


def _caption(face: _Face, with_names: bool) -> str:
    if with_names:
        sentences = [f"{face.title} as reassembled, with the name of each piece."]
    else:
        sentences = [f"{face.title} as reassembled."]
    if face.page.doubtful:
        sentences.append("A red line marks a doubtful join.")
    else:
        sentences.append("No join is doubtful.")
    if face.page.gaps:
        sentences.append("A triangle below the page points to where a strip may be missing.")
    if face.page.undecided:
        sentences.append("Everything below a dashed line may belong on the other face.")
    return " ".join(sentences)


def _panel_for(picture: Picture) -> tuple[Figure, Axes]:
    """Return a figure of about a picture's shape, from 2.5 to 9 inches high."""
    height, width = picture.shape[:2]
    return panels(height=min(9, max(2.5, 6 * height / width)))
