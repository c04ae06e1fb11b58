"""Find the pictures in a file or a folder, and turn each into an array."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

import numpy as np
import pi_heif
import pypdfium2 as pdfium
from PIL import ExifTags, Image, ImageOps, ImageSequence

from triptych import InputError
from triptych.errors import in_file
from triptych.shreds.images.masks import Mask
from triptych.shreds.images.pieces import Picture
from triptych.shreds.images.regions import is_solid

#: The files of a folder that are read. The chapter's `ranges` cell repeats these for the runner.
SUFFIXES = (".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".pdf", ".png", ".tif", ".tiff", ".webp")
FORMATS_IN_WORDS = "JPEG, PNG, TIFF, PDF, HEIC, WebP or BMP"
#: The most pixels in one picture. Pillow itself stops a little above this.
MAX_IN_ONE = 175_000_000
#: Programs that know no resolution write 72 or 96 pixels to the inch.
LEAST_DPI = 99
DRAWN_DPI = 300  # for a page of a PDF that is not a scan

_FORMATS = ["BMP", "PNG", "JPEG", "TIFF", "HEIF", "WEBP"]
_LITTER = {"thumbs.db", "desktop.ini"}
_POINTS_PER_INCH = 72
_PDFIUM = Lock()  # It is not safe to call from two threads.

pi_heif.register_heif_opener()


@dataclass(frozen=True, kw_only=True)
class Stored:
    """One picture in a file, not yet decoded.

    Attributes
    ----------
    name, title
        What its pieces are named after, such as `scan-p2`, and what a report calls it.
    frame
        Which of the file's pictures it is, counted from 0.
    dpi
        Its pixels to an inch of paper, if the file says.
    is_deep
        Whether it is grey with more than 8 bits.
    """

    path: Path
    name: str
    title: str
    frame: int
    width: int
    height: int
    dpi: float | None
    is_deep: bool = False

    @property
    def n_pixels(self) -> int:
        """Its width times its height."""
        return self.width * self.height


def find_files(folder: Path) -> tuple[list[Path], list[str]]:
    """Return a folder's picture files, or the one that was given, and the names of all else."""
    if folder.is_file():
        return [folder], []
    with in_file(folder):
        if not folder.is_dir():
            raise InputError("this is neither a folder nor a file.")
        entries = [path for path in sorted(folder.iterdir()) if not _is_litter(path)]
        files = [path for path in entries if path.suffix.lower() in SUFFIXES and path.is_file()]
        if not files:
            raise InputError(
                f"the folder holds no pictures. It needs {FORMATS_IN_WORDS} files, not in"
                " subfolders."
            )
    others = sorted(set(entries) - set(files))
    return files, [f"{path.name}/" if path.is_dir() else path.name for path in others]


def pictures_in(path: Path) -> list[Stored]:
    """Return each picture or page in a file, without decoding any."""
    with in_file(path):
        found = _pdf_pages(path) if _is_pdf(path) else _frames(path)
        if max(picture.n_pixels for picture in found) > MAX_IN_ONE:
            raise _too_many_pixels()
    if len(found) == 1:
        return found
    digits = len(str(len(found)))
    return [
        replace(picture, name=f"{path.stem}-p{k:0{digits}}", title=f"{path.name}, page {k}")
        for k, picture in enumerate(found, 1)
    ]


def deep_white(pictures: Sequence[Stored]) -> float:
    """Return the level that stands for white in all the pictures that have more than 8 bits."""
    brightest = 0.0
    for picture in pictures:
        if picture.is_deep:
            brightest = max(brightest, float(np.nanmax(np.asarray(_image(picture)))))
        if 2**15 <= brightest < 2**16:  # All sixteen bits are in use, so look no further.
            return 2**16 - 1
    return brightest or 1


def decode(stored: Stored, white: float) -> tuple[Picture, Mask | None]:
    """Return a picture, grey if it has no colour, and its opaque part if that is the paper."""
    image = _image(stored)
    if stored.is_deep:  # Pillow's own conversion would clip these at 255.
        levels = np.nan_to_num(np.asarray(image, dtype=np.float32)) * (255 / white)
        return levels.clip(0, 255).round().astype(np.uint8), None
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image.convert("L")), None

    mask = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        mask = _opaque_paper(image)
        if mask is None:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    picture = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    is_grey = all(np.array_equal(picture[::3, :, 0], picture[::3, :, k]) for k in (1, 2))
    return (picture[..., 0].copy() if is_grey else picture), mask


def _is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name.lower() in _LITTER


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(32)
    except OSError as error:
        raise InputError(f"the file cannot be opened: {error.strerror}.") from None


def _is_pdf(path: Path) -> bool:
    return b"%PDF-" in _start_of(path)


def _image(stored: Stored) -> Image.Image:
    """Decode a picture, and turn it as its file says."""
    with in_file(stored.path):
        if _is_pdf(stored.path):
            with _opened_pdf(stored.path) as pdf:
                page = pdf[stored.frame]
                # PDFium rounds the size up, and one pixel too many would blur the whole scan.
                scale = (stored.width - 0.01) / page.get_width()
                return page.render(scale=scale).to_pil().copy()
        with _opened(stored.path) as image:
            image.seek(stored.frame)
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return image


def _frames(path: Path) -> list[Stored]:
    with _opened(path) as image:
        # The further pictures in a phone's JPEG, and the small ones in a TIFF, are previews.
        frames = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
        return [
            Stored(
                path=path,
                name=path.stem,
                title=path.name,
                frame=k,
                width=frame.width,
                height=frame.height,
                dpi=_resolution(frame),
                is_deep=frame.mode.startswith(("I", "F")),
            )
            for k, frame in enumerate(frames)
            if k == 0 or not getattr(frame, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1
        ]


def _resolution(image: Image.Image) -> float | None:
    """Return a scan's pixels to the inch. What a camera writes there says nothing of the paper."""
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not across >= LEAST_DPI or abs(across - down) > 1:
        return None
    exif = Image.Exif()
    exif.load(image.info.get("exif", b""))
    return None if ExifTags.Base.FocalLength in exif.get_ifd(ExifTags.IFD.Exif) else round(across)


def _pdf_pages(path: Path) -> list[Stored]:
    pages = []
    with _opened_pdf(path) as pdf:
        for k, page in enumerate(pdf):
            dpi = _scanned_dpi(page)
            width, height = (round(side * dpi / _POINTS_PER_INCH) for side in page.get_size())
            pages.append(
                Stored(
                    path=path,
                    name=path.stem,
                    title=path.name,
                    frame=k,
                    width=width,
                    height=height,
                    dpi=round(dpi) if dpi >= LEAST_DPI else None,
                )
            )
    return pages


def _scanned_dpi(page: pdfium.PdfPage) -> float:
    """Return the resolution of the picture with most pixels on a page of a PDF."""
    images = list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    if not images:
        return DRAWN_DPI
    largest = max(images, key=lambda image: np.prod(image.get_px_size()))
    left, bottom, right, top = largest.get_bounds()
    area = (right - left) * (top - bottom)
    if area < page.get_width() * page.get_height() / 100:
        return DRAWN_DPI
    return _POINTS_PER_INCH * float(np.sqrt(np.prod(largest.get_px_size()) / area))


@contextmanager
def _opened_pdf(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(path)) as pdf:
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise InputError("the PDF needs a password. Save a copy without one.") from None
        raise InputError("the file is damaged or cut short.") from None


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps an uncompressed TIFF, and then misreads one that is turned.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError):
        raise _unreadable(path) from None


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silence Pillow about odd tags, and sizes that we limit ourselves. Enter it in one thread."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def _too_many_pixels() -> InputError:
    return InputError(
        f"the picture has more than the limit of {MAX_IN_ONE:,} pixels. Scan at a lower resolution."
    )


def _unreadable(path: Path) -> InputError:
    """Return the error for a file that Pillow failed on, by whether it begins as a picture does."""
    start = _start_of(path)
    if not start:
        return InputError("the file is empty.")
    Image.init()
    recognisers = (Image.OPEN[name][1] for name in _FORMATS)
    if any(recognises and recognises(start) for recognises in recognisers):
        return InputError("the file is damaged or cut short, or is a rare variant of its format.")
    return InputError(f"the file is not in a format that is read. Save it as {FORMATS_IN_WORDS}.")


def _opaque_paper(image: Image.Image) -> Mask | None:
    """Return the opaque part if it is paper. If it is all dark, it is the paper that is clear."""
    mask = np.asarray(image.getchannel("A")) >= 128
    if mask.all() or not is_solid(mask):
        return None
    light_share = np.mean(np.asarray(image.convert("L"))[mask] >= 128)
    return mask if light_share > 0.1 else None
