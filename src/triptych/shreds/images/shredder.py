"""Typeset pages, and cut and damage them as a shredder and a scanner would."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

from triptych import DATA
from triptych.shreds.images.pieces import Grey, Picture, Pieces
from triptych.shreds.strips import Array, Seed

Language = Literal["english", "chinese"]


@dataclass(frozen=True, eq=False)
class Shredded:
    """Randomly named `pieces`, the front's true `layout`, and which were `turned` upside down."""

    pieces: Pieces
    layout: list[list[str]]
    turned: frozenset[str]


def typeset(language: Language, *, seed: Seed, width: int = 1200, height: int = 1600) -> Grey:
    """Return a page of our sample text. `seed` picks the type size and the first sentence."""
    import matplotlib
    from noto_cjk_sans_otc import FONT_PATH

    rng = np.random.default_rng(seed)
    size = int(rng.integers(30, 37))
    pitch = round(size * rng.uniform(1.5, 1.8))
    margin = int(rng.integers(15, 30))
    serif = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSerif.ttf"
    file, face = (serif, 0) if language == "english" else (FONT_PATH, 2)
    # The basic layout engine sets type the same way under pip and conda.
    font = ImageFont.truetype(str(file), size, index=face, layout_engine=ImageFont.Layout.BASIC)

    text = (DATA / f"{language}.txt").read_text(encoding="utf-8")
    start = rng.choice([match.end() for match in re.finditer(r"\. |。", text)])
    words = iter(re.findall(r"[!-~]+ ?|.|\n", (text[start:] + text[:start]).lstrip() * 20))
    page = Image.new("L", (width, height), 255)
    draw = ImageDraw.Draw(page)
    word = next(words)
    for baseline in range(margin + size, height - margin - size // 4, pitch):
        line = ""
        while word != "\n" and font.getlength(line + word.strip()) <= width - 2 * margin:
            line += word
            word = next(words)
        draw.text((margin, baseline), line, font=font, fill=0, anchor="ls")
        if word == "\n":
            word = next(words)
    return np.asarray(page)


def shred(
    page: Grey,
    rows: int,
    columns: int,
    *,
    seed: Seed,
    back: Grey | None = None,
    lost: int = 0,
    stretch: float = 0,
    noise: float = 0,
    turned: float = 0,
    missing: int = 0,
) -> Shredded:
    """Cut a page into `rows` × `columns` pieces, and damage them.

    Parameters
    ----------
    back
        The page's other face.
    lost
        Pixels that the blade destroys at each side of a piece.
    stretch
        The most pixels by which either end of a piece slips up or down in the scanner.
    noise
        Standard deviation of the scanner's noise, as a share of the range from black to white.
    turned
        The share of the pieces that are scanned upside down.
    missing
        How many pieces are lost altogether.
    """
    rng = np.random.default_rng(seed)
    count = rows * columns
    height = page.shape[0] // rows
    width = page.shape[1] // columns
    numbers = rng.permutation(count).reshape(rows, columns)
    gone = set(rng.permutation(count)[:missing].tolist())
    upside_down = set(rng.permutation(count)[: round(turned * count)].tolist())

    pictures: dict[str, Grey] = {}
    backs: dict[str, str] = {}
    turned_names: set[str] = set()
    layout: list[list[str]] = [[] for _ in range(rows)]
    for (row, column), number in np.ndenumerate(numbers):
        area = np.s_[row * height : (row + 1) * height, column * width : (column + 1) * width]
        if back is None:
            faces = {f"{number:03}": page[area]}
        else:
            front_name, back_name = (f"{number:03}{side}" for side in rng.permutation(["a", "b"]))
            faces = {front_name: page[area], back_name: back[:, ::-1][area][:, ::-1]}
        slips = rng.uniform(-stretch, stretch, 2)
        if number in gone:
            continue
        for name, face in faces.items():
            scan = _scan(face[:, lost : width - lost], slips, noise, rng)
            pictures[name] = scan[::-1, ::-1] if number in upside_down else scan
        if back is not None:
            backs[front_name] = back_name
            backs[back_name] = front_name
        if number in upside_down:
            turned_names.update(faces)
        layout[row].append(next(iter(faces)))
    pieces = Pieces(pictures=dict(sorted(pictures.items())), backs=backs)
    return Shredded(pieces=pieces, layout=layout, turned=frozenset(turned_names))


def _scan(face: Grey, slips: Array, noise: float, rng: np.random.Generator) -> Grey:
    """Return a noisy scan of a face, whose top and bottom move by the two `slips`."""
    scan = face.astype(float)
    if slips.any():
        top, bottom = slips
        scale = (1 + (bottom - top) / len(face), 1)
        scan = ndimage.affine_transform(scan, scale, (top, 0), order=1, cval=255)
    noisy = scan + rng.normal(0, 255 * noise, scan.shape)
    return noisy.clip(0, 255).astype(np.uint8)


def lay_out(
    strips: Sequence[Picture],
    colour: tuple[int, int, int],
    *,
    seed: Seed,
    tilt: float = 0,
    trim: int = 0,
) -> Picture:
    """Return a scan of strips that lie in a row, in their given order, on a sheet of one colour.

    Each is turned by up to `tilt` degrees, and loses up to `trim` pixels at either end.
    """
    rng = np.random.default_rng(seed)
    laid = []
    for strip in strips:
        top, foot = rng.integers(trim + 1, size=2)
        paper = Image.fromarray(strip[top : len(strip) - foot]).convert("RGBA")
        paper = ImageOps.expand(paper, 2)
        laid.append(paper.rotate(rng.uniform(-tilt, tilt), Image.Resampling.BICUBIC, expand=True))
    space = max(6, strips[0].shape[1] // 6)
    lefts = np.cumsum([space, *(paper.width + space for paper in laid)]).tolist()
    height = max(paper.height for paper in laid) + 4 * space
    sheet = Image.new("RGB", (lefts.pop(), height), colour)
    for left, paper in zip(lefts, laid, strict=True):
        top = int(rng.integers(space, height - paper.height - space))
        sheet.paste(paper, (left, top), mask=paper)
    return np.asarray(sheet)


def scan_a_bag(
    pages: Sequence[Grey], columns: int, *, seed: Seed
) -> tuple[Picture, list[list[str]]]:
    """Cut pages into strips, and return a scan of them all mixed on a blue sheet, with the truth.

    The truth lists each page's strips in order, as `read_pieces` would name them in `bag.png`.
    """
    rng = np.random.default_rng(seed)
    strips = [strip for page in pages for strip in np.array_split(page, columns, axis=1)]
    order = rng.permutation(len(strips))
    sheet = lay_out([strips[k] for k in order], (70, 130, 200), seed=rng, tilt=2, trim=12)
    digits = max(2, len(str(len(order))))
    names = [f"bag-{place + 1:0{digits}}" for place in order.argsort()]
    return sheet, np.reshape(names, (len(pages), columns)).tolist()
