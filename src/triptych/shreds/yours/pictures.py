"""Read pieces from their pictures: a file for each, or many laid on a sheet."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from triptych import InputError
from triptych.shreds.images.pieces import LONG, Picture, Pieces, Sheet
from triptych.shreds.images.sheets import (
    Mask,
    cut_out,
    find_paper,
    find_regions,
    is_solid,
    straighten,
)

MAX_PIECES = 2_000
MAX_PIXELS = 1_000_000_000
MAX_IN_COLOUR = 400_000_000  # pixels, past which the colours would not fit in memory
SUFFIXES = (".bmp", ".png", ".jpg", ".jpeg", ".tif", ".tiff")
SMALLEST_SIDE = 8
THUMBNAIL = 1200

_FORMATS = ["BMP", "PNG", "JPEG", "TIFF"]


def read_pieces(folder: str | Path, *, progress: Callable[[str], object] = str) -> Pieces:
    """Read a picture of many pieces, a folder of such pictures, or a folder with one for each.

    Pieces on a plain or transparent background are cut out and straightened. The pieces in
    `bag.jpg` are named `bag-01`, `bag-02` and so on, from the left. A piece with a file of its own
    takes the file's name, without the extension. Files in pairs such as `000a` and `000b` are the
    two faces of one piece. `progress` is called with a message at each stage.
    """
    files = _picture_files(Path(folder))
    if len(files) > MAX_PIECES * (2 if len(files) > MAX_PIECES and _pair_faces(files) else 1):
        raise InputError(f"{folder} holds more than the limit of {MAX_PIECES:,} pieces.")
    pixels = {}
    for path in files.values():
        with _opened(path) as image:
            pixels[path.name] = image.width * image.height
            pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if pages > 1:
            raise InputError(f"{path.name} holds {pages} pictures. Save each as a file of its own.")
    if sum(pixels.values()) > MAX_PIXELS:
        raise InputError(
            f"{folder} holds more than the limit of {MAX_PIXELS:,} pixels; the largest file is"
            f" {max(pixels, key=pixels.__getitem__)}. Scan at a lower resolution."
        )
    # Print can look like pieces in one picture, but not in most.
    some = list(files.values())[:: 1 + len(files) // 8]
    if len(files) == 1 or np.mean([_holds_many(*_decode(path)) for path in some]) >= 0.5:
        return _read_sheets(files, progress)
    return _read_one_each(files, sum(pixels.values()) <= MAX_IN_COLOUR, progress)


def _read_one_each(
    files: Mapping[str, Path], in_colour: bool, progress: Callable[[str], object]
) -> Pieces:
    backs, pictures, cut = _pair_faces(files), {}, 0
    for k, (name, path) in enumerate(files.items()):
        if k % 100 == 0:
            progress(f"Reading picture {k + 1:,} of {len(files):,}")
        picture, mask = _decode(path)
        if (piece := _only_piece(picture, mask)) is not None:
            picture, cut = piece, cut + 1
        pictures[name] = picture if in_colour else _grey(picture)
    for name, size, usual in _misfits(pictures):
        raise InputError(
            f"{files[name].name} is not a piece of this page: it measures {size} pixels, and a"
            f" usual piece {usual}. Take it out of the folder."
        )
    return replace(_pieces(pictures), backs=backs, cut_out=2 * cut > len(files))


def _read_sheets(files: Mapping[str, Path], progress: Callable[[str], object]) -> Pieces:
    pictures, sheets, touching = dict[str, Picture](), {}, []
    for k, (stem, path) in enumerate(files.items(), 1):
        progress(f"Cutting out picture {k} of {len(files)}")
        picture, mask = _decode(path)
        if mask is None and (paper := find_paper(picture)):
            mask = paper.mask
        regions = [] if mask is None else find_regions(mask)
        if len(regions) < (2 if len(files) == 1 else 1):
            raise InputError(
                f"No separate pieces were found in {path.name}. Lay them apart on a plain sheet of"
                " another colour than the paper, with only that sheet in view. Or give a folder"
                " with a picture of each piece."
            )
        if len(pictures) + len(regions) > MAX_PIECES:
            raise InputError(
                f"With {path.name}, there are over the limit of {MAX_PIECES:,} pieces."
            )
        digits, step = max(2, len(str(len(regions)))), 1 + max(picture.shape) // THUMBNAIL
        named = {f"{stem}-{j:0{digits}}": region for j, region in enumerate(regions, 1)}
        with ThreadPoolExecutor() as pool:
            pictures |= dict(zip(named, pool.map(partial(cut_out, picture), regions), strict=True))
        touching += [name for name, region in named.items() if region.touched]
        small = np.asarray(Image.fromarray(picture).reduce(step))
        sheets[path.name] = Sheet(small, {name: r.hull / step for name, r in named.items()})
    left_out = [name for name, *_ in _misfits(pictures)]
    pieces = _pieces({name: piece for name, piece in pictures.items() if name not in left_out})
    for piece in pieces.colours.values():  # or a thread of the sheet's colour would mark each seam
        piece[:, [0, -1]] = piece[:, [1, -2]]
    return replace(pieces, cut_out=True, sheets=sheets, touching=touching, left_out=left_out)


def _pieces(pictures: Mapping[str, Picture]) -> Pieces:
    narrowest = min(pictures, key=lambda name: min(pictures[name].shape[:2]))
    if (side := min(pictures[narrowest].shape[:2])) < SMALLEST_SIDE:
        raise InputError(
            f"Piece {narrowest} is {side} pixels across, and the least that can be matched is"
            f" {SMALLEST_SIDE}. Scan at a higher resolution."
        )
    colours = {name: picture for name, picture in pictures.items() if picture.ndim == 3}
    return Pieces({name: _grey(picture) for name, picture in pictures.items()}, colours=colours)


def _holds_many(picture: Picture, mask: Mask | None) -> bool:
    if max(picture.shape[:2]) > 2 * LONG * min(picture.shape[:2]):  # itself a strip
        return False
    some = np.s_[:: 1 + (max(picture.shape) > 3000)]
    picture, mask = picture[some, some], None if mask is None else mask[some, some]
    if mask is None and (paper := find_paper(picture)) and paper.clear_rim > 0.75:
        mask = paper.mask
    if mask is None:
        return False
    areas = sorted(len(region.points) for region in find_regions(mask))
    return len(areas) > 1 and sum(areas) > 0.8 * mask.sum() and areas[-2] > areas[-1] / 10


def _only_piece(picture: Picture, mask: Mask | None) -> Picture | None:
    """Return the piece in a picture that has a background, or None if the picture is all piece."""
    exact = mask is not None
    if mask is None:
        if not (paper := find_paper(picture, only_lighter=True)):
            return None
        mask = paper.mask
        rows = np.flatnonzero(mask.any(axis=1))
        if len(rows) < 0.8 * max(
            int(np.ptp(rows)), len(mask) / 2
        ):  # a light patch in a dark photograph
            return None
    regions = find_regions(mask[::2, ::2])
    if len(regions) == 1 and 0.04 < abs(regions[0].axes[0, 1]) < 0.8:
        return cut_out(picture, find_regions(mask)[0])
    return straighten(picture, mask, exact=exact)


def _picture_files(folder: Path) -> dict[str, Path]:
    if folder.is_file():
        return {folder.stem: folder}
    if not folder.is_dir():
        raise InputError(f"{folder} is neither a folder nor a file.")
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in SUFFIXES or path.name.startswith(".") or not path.is_file():
            continue
        if (first := files.setdefault(path.stem, path)) != path:
            raise InputError(f"{first.name} and {path.name} would share a name. Remove one.")
    if not files:
        raise InputError(
            f"{folder} holds no pictures. It needs BMP, PNG, JPEG or TIFF files, not in subfolders."
        )
    return files


def _pair_faces(files: Mapping[str, Path]) -> dict[str, str]:
    faces: dict[str, list[str]] = {}
    for name in files:
        if match := re.fullmatch(r"(.+)[ab]", name, re.IGNORECASE):
            faces.setdefault(match[1], []).append(name)
    backs = {a: b for pair in faces.values() if len(pair) == 2 for a, b in (pair, pair[::-1])}
    if len(backs) < 0.6 * len(files):
        return {}
    if lone := [path.name for name, path in files.items() if name not in backs]:
        raise InputError(
            f"The pieces have two faces, but there is no other face for {', '.join(lone[:5])}."
            " Add it, or take the lone face out."
        )
    return backs


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd tags, and of sizes that we limit ourselves
            # Given a path, Pillow maps an uncompressed TIFF, and then misreads one that is turned.
            with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
                yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path.name} has too many pixels. Scan at a lower resolution.") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path.name} is damaged or cut short, or is not a picture.") from None


def _decode(path: Path) -> tuple[Picture, Mask | None]:
    """Return a picture, grey if it has no colour, and its opaque part if that is the paper."""
    with _opened(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
            values = np.asarray(image, dtype=float)
            return (values * (255 / (values.max() or 1))).clip(0).round().astype(np.uint8), None
        if image.mode in ("1", "L") and not image.has_transparency_data:
            return np.asarray(image.convert("L")), None
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    mask = np.asarray(image.getchannel("A")) >= 128 if image.mode == "RGBA" else None
    if mask is not None and (mask.all() or not is_solid(mask) or not _has_paper(image, mask)):
        image, mask = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image), None
    picture = np.asarray(image.convert("RGB"))
    is_grey = (picture[::3, :, 1:] == picture[::3, :, :1]).all()
    return picture[..., 0].copy() if is_grey else picture, mask


def _has_paper(image: Image.Image, mask: Mask) -> bool:
    """Say whether the opaque part is paper. If it is all dark, it is the paper that is clear."""
    return bool(np.mean(np.asarray(image.convert("L"))[mask] >= 128) > 0.1)


def _grey(picture: Picture) -> Picture:
    return picture if picture.ndim == 2 else np.asarray(Image.fromarray(picture).convert("L"))


def _misfits(pictures: Mapping[str, Picture]) -> Iterator[tuple[str, str, str]]:
    """Yield each picture of another height than the rest, or wider than a margin could be."""
    usual = np.median([picture.shape[:2] for picture in pictures.values()], axis=0)
    for name, picture in pictures.items():
        taller, wider = picture.shape[:2] / usual
        too_thin = picture.shape[1] < SMALLEST_SIDE <= usual[1]
        if wider > 3 or not 2 / 3 < taller < 3 / 2 or too_thin:
            yield name, "{1} × {0}".format(*picture.shape), "{1:.0f} × {0:.0f}".format(*usual)
