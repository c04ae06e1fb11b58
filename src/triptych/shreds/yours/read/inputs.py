"""A reader's pieces, or the book's sample, with all that the reader says about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from triptych.shreds.images.bag import check_pages
from triptych.shreds.images.corrections import Corrections, Pair
from triptych.shreds.images.page import Layout
from triptych.shreds.images.pieces import Pieces
from triptych.shreds.yours.read.pictures import read_pieces


@dataclass(frozen=True, kw_only=True, eq=False)
class Bag:
    """Pieces to be reassembled.

    Attributes
    ----------
    name
        What a report calls them: the name of their file or folder, and never its path.
    n_pages, n_rows
        As the reader gave them, or None if they are to be worked out.
    upright
        Whether the reader says that no piece is upside down.
    truth
        Each page's strips in their true order, which is known only for the book's sample.
    """

    name: str
    pieces: Pieces
    n_pages: int | None
    n_rows: int | None
    upright: bool
    corrections: Corrections
    seed: int
    truth: Layout | None


def read_bag(
    folder: str | Path | None,
    *,
    pages: int | None = None,
    rows: int | None = None,
    upright: bool = False,
    join: Sequence[Pair] = (),
    split: Sequence[Pair] = (),
    above: Sequence[Pair] = (),
    flip: Sequence[str] = (),
    turn: Sequence[str] = (),
    seed: int = 0,
    progress: Callable[[str], object] = str,
) -> Bag:
    """Read the pieces as `read_pieces` does, and check the options of `reassemble_pages`.

    With no `folder`, they are the book's sample.
    """
    if folder is None:
        name = "the book's sample"
        pieces, truth = _sample(seed)
    else:
        name = Path(folder).resolve().name
        pieces = read_pieces(folder, progress=progress)
        truth = None
    corrections = Corrections(join=join, split=split, above=above, flip=flip, turn=turn)
    corrections.check(pieces)
    check_pages(pieces, pages, rows, corrections)
    return Bag(
        name=name,
        pieces=pieces,
        n_pages=pages,
        n_rows=rows,
        upright=upright,
        corrections=corrections,
        seed=seed,
        truth=truth,
    )


def _sample(seed: int) -> tuple[Pieces, Layout]:
    """Return the strips of two typeset pages, read from a scan as a reader's are, and the truth."""
    from triptych.shreds.images.shredder import scan_a_bag, typeset  # which a reader never needs

    printed = [typeset("english", seed=seed + k, width=720, height=900) for k in range(2)]
    sheet, truth = scan_a_bag(printed, 10, seed=seed)
    with TemporaryDirectory() as folder:
        scan = Path(folder, "bag.png")
        Image.fromarray(sheet).save(scan)
        return read_pieces(scan), truth
