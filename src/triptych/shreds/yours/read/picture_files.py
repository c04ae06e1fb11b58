"""Find the picture files in a folder, and turn each into an array."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from triptych import InputError
from triptych.errors import in_file
from triptych.shreds.images.pieces import Grey, Picture
from triptych.shreds.images.sheets import Mask, is_solid

#: The files of a folder that are read. The chapter's `ranges` cell repeats these for the runner.
SUFFIXES = (".bmp", ".png", ".jpg", ".jpeg", ".tif", ".tiff")

_FORMATS = ["BMP", "PNG", "JPEG", "TIFF"]


def find_pictures(folder: Path) -> dict[str, Path]:
    """Return a folder's pictures, or the one file that was given, by their names less suffix."""
    if folder.is_file():
        return {folder.stem: folder}
    files: dict[str, Path] = {}
    with in_file(folder):
        if not folder.is_dir():
            raise InputError("this is neither a folder nor a file.")
        for path in filter(_is_picture, sorted(folder.iterdir())):
            first = files.setdefault(path.stem, path)
            if first != path:
                raise InputError(f"{first.name} and {path.name} would share a name. Remove one.")
        if not files:
            raise InputError(
                "the folder holds no pictures. It needs BMP, PNG, JPEG or TIFF files, not in"
                " subfolders."
            )
    return files


def count_pixels(path: Path) -> int:
    """Return the size of the one picture in a file, without decoding it."""
    with in_file(path):
        with _opened(path) as image:
            n_pixels = image.width * image.height
            n_pictures = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if n_pictures > 1:
            raise InputError(
                f"the file holds {n_pictures} pictures. Save each as a file of its own."
            )
    return n_pixels


def decode(path: Path) -> tuple[Picture, Mask | None]:
    """Return a picture, grey if it has no colour, and its opaque part if that is the paper."""
    with in_file(path), _opened(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
            values = np.asarray(image, dtype=float)
            scale = 255 / (values.max() or 1)
            return (values * scale).clip(0).round().astype(np.uint8), None
        if image.mode in ("1", "L") and not image.has_transparency_data:
            return np.asarray(image.convert("L")), None
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")

    mask = None
    if image.mode == "RGBA":
        mask = _opaque_paper(image)
        if mask is None:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    picture = np.asarray(image.convert("RGB"))
    is_grey = (picture[::3, :, 1:] == picture[::3, :, :1]).all()
    return (picture[..., 0].copy() if is_grey else picture), mask


def to_grey(picture: Picture) -> Grey:
    """Return a picture's brightness."""
    return picture if picture.ndim == 2 else np.asarray(Image.fromarray(picture).convert("L"))


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd tags, and of sizes that we limit ourselves
            # Given a path, Pillow maps an uncompressed TIFF, and then misreads one that is turned.
            with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
                yield image
    except Image.DecompressionBombError:
        raise InputError("the picture has too many pixels. Scan at a lower resolution.") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError("the file is damaged or cut short, or is not a picture.") from None


def _opaque_paper(image: Image.Image) -> Mask | None:
    """Return the opaque part if it is paper. If it is all dark, it is the paper that is clear."""
    mask = np.asarray(image.getchannel("A")) >= 128
    if mask.all() or not is_solid(mask):
        return None
    light_share = np.mean(np.asarray(image.convert("L"))[mask] >= 128)
    return mask if light_share > 0.1 else None
