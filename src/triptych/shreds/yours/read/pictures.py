"""Read pieces from their pictures: a file for each, or many laid on a sheet."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from triptych import InputError
from triptych.cores import count_cores
from triptych.errors import in_file
from triptych.shreds.images.pieces import Pieces
from triptych.shreds.yours.read.on_sheets import CutSheet, cut_stored, gather, is_strip
from triptych.shreds.yours.read.one_each import pair_faces, read_one_each
from triptych.shreds.yours.read.picture_files import (
    Stored,
    deep_white,
    find_files,
    pictures_in,
    without_warnings,
)
from triptych.shreds.yours.read.sizes import MAX_PIECES

MAX_PIXELS = 2_000_000_000
MAX_IN_COLOUR = 400_000_000  # pixels, past which the colours would not fit in memory
MAX_AT_ONCE = 80_000_000  # pixels that the threads may hold between them
#: The most pixels along a side of the copy that is kept of a sheet, with colour to spare and not.
THUMBNAIL = 1200
SMALL_THUMBNAIL = 400
#: So many pictures are looked at to decide whether a folder is of sheets.
N_SAMPLED = 8


def read_pieces(folder: str | Path, *, progress: Callable[[str], object] = str) -> Pieces:
    """Read a picture of many pieces, a folder of such pictures, or a folder with one for each.

    Pieces on a plain or transparent background are cut out and straightened. The pieces in
    `bag.jpg` are named `bag-01`, `bag-02` and so on, from the left, and those on the second page of
    `bag.pdf` are `bag-p2-01` and so on. A piece with a file of its own takes the file's name,
    without the extension. Files in pairs such as `000a` and `000b` are the two faces of one piece.
    `progress` is called with a message at each stage.
    """
    files, unread = find_files(Path(folder))
    with without_warnings():
        with in_file(folder):
            stored = _within_limits(files)
        pieces = _read(stored, progress)
    return replace(pieces, unread=unread)


def _within_limits(files: Sequence[Path]) -> list[Stored]:
    """Return the files' pictures, but refuse too many pieces or pixels before any is decoded."""
    _check_count({path.stem: path.name for path in files})
    stored = [picture for path in files for picture in pictures_in(path)]
    titles: dict[str, str] = {}
    for picture in stored:
        first = titles.setdefault(picture.name, picture.title)
        if first != picture.title:
            raise InputError(f"{first} and {picture.title} would share a name. Remove one.")
    _check_count(titles)
    if sum(picture.n_pixels for picture in stored) > MAX_PIXELS:
        largest = max(stored, key=lambda picture: picture.n_pixels)
        raise InputError(
            f"the pictures hold more than the limit of {MAX_PIXELS:,} pixels; the largest is"
            f" {largest.title}. Scan at a lower resolution."
        )
    return stored


def _check_count(titles: dict[str, str]) -> None:
    if len(titles) > MAX_PIECES and (len(titles) > 2 * MAX_PIECES or not pair_faces(titles)):
        raise InputError(f"there are more than the limit of {MAX_PIECES:,} pieces.")


def _read(stored: Sequence[Stored], progress: Callable[[str], object]) -> Pieces:
    """Cut up a few of the pictures, and read the rest as sheets only if those hold many pieces."""
    white = deep_white(stored)
    colour = sum(picture.n_pixels for picture in stored) <= MAX_IN_COLOUR
    thumbnail = THUMBNAIL if colour else SMALL_THUMBNAIL
    cut = partial(cut_stored, white=white, colour=colour, thumbnail=thumbnail)

    progress("Looking for pieces")
    sample = stored[:: 1 + len(stored) // N_SAMPLED]
    wide = [picture for picture in sample if not is_strip(picture)]
    sheets = {sheet.stored: sheet for sheet in _in_threads(cut, wide)}
    # Print can look like pieces in one picture, but not in most.
    counts = [sheet.n_sure for sheet in sheets.values() if sheet.n_sure]
    are_sheets = 4 * len(counts) >= len(sample) and sum(counts) >= 1.5 * len(sample)
    if len(stored) > 1 and not are_sheets:
        return read_one_each(stored, white=white, colour=colour, progress=progress)

    rest = _in_threads(cut, [picture for picture in stored if picture not in sheets])
    n_pieces = 0
    for k, picture in enumerate(stored, 1):
        progress(f"Cutting out picture {k} of {len(stored)}")
        if picture not in sheets:
            sheets[picture] = next(rest)
        n_pieces += len(sheets[picture].cuttings.found)
        if n_pieces > MAX_PIECES:
            raise InputError(
                f"With {picture.title}, there are over the limit of {MAX_PIECES:,} pieces."
            )
    return gather([sheets[picture] for picture in stored])


def _in_threads(cut: Callable[[Stored], CutSheet], stored: Sequence[Stored]) -> Iterator[CutSheet]:
    """Yield each picture cut up, in order. Those not yet begun are dropped if the caller stops."""
    largest = max((picture.n_pixels for picture in stored), default=1)
    with ThreadPoolExecutor(max(1, min(count_cores(), MAX_AT_ONCE // largest))) as pool:
        yield from pool.map(cut, stored)
