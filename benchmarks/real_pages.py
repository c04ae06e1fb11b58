"""The pages from a real shredder that the benchmarks share, and how an answer is marked."""

import csv
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from record import OUTSIDE_DATA, true_layout

from triptych.shreds import Pieces, read_pieces

SHREDS = OUTSIDE_DATA / "shreds"
#: No setting was chosen on these pages of S-CDIP. Keep it so.
HELD_OUT = [
    "budget-deg05e00",
    "news_article-aaw64e00",
    "news_article-det82c00",
    "questionnaire-aad20e00",
    "questionnaire-eut12c00",
]
FOLDERS = {
    path.name: path
    for source in ("scans", "cdip")
    for path in sorted((SHREDS / source).iterdir())
    if path.is_dir()
}
SEEN = [name for name in FOLDERS if name not in HELD_OUT]


@dataclass(frozen=True)
class Known:
    """Strips that are named `page/strip`, and their true joins."""

    pieces: Pieces
    joins: frozenset

    def n_right(self, pages):
        """Count the true joins that are made. S-Marques lists no blank strips, so skip those."""
        listed = {name for join in self.joins for name in join}
        made = set()
        for page in pages:
            [row] = page.layout
            made |= set(pairwise(n for n in row if n in listed or not n.startswith("marques")))
        return len(made & self.joins)

    def judge(self, pages):
        """Return, for each join that the truth bears on: is it wrong, doubtful, called a gap?"""
        lefts, rights = map(set, zip(*self.joins, strict=True))
        return [
            (join[:2] not in self.joins, join in page.doubtful, join in page.gaps)
            for page in pages
            for join in page.joins
            if join.left in lefts
            or join.right in rights
            or page_of(join.left) != page_of(join.right)
        ]

    def without_contours(self):
        return replace(self, pieces=replace(self.pieces, contours={}))

    def faded(self, contrast):
        pictures = {
            name: (255 - contrast * (255 - grey)).astype(np.uint8)
            for name, grey in self.pieces.pictures.items()
        }
        return replace(self, pieces=replace(self.pieces, pictures=pictures))

    def turned(self, names):
        """Return the strips with some of them upside down."""
        pictures = dict(self.pieces.pictures)
        contours = dict(self.pieces.contours)
        for name in names:
            pictures[name] = pictures[name][::-1, ::-1]
            if name in contours:
                contours[name] = -contours[name][::-1, ::-1]
        return replace(self, pieces=replace(self.pieces, pictures=pictures, contours=contours))

    def with_gaps(self, count, seed):
        """Take out inner strips that are not neighbours. Also return the joins across the gaps."""
        after = dict(self.joins)
        before = {right: left for left, right in self.joins}
        gone = []
        for name in np.random.default_rng(seed).permutation(sorted(after.keys() & before)).tolist():
            if len(gone) < count and after[name] not in gone and before[name] not in gone:
                gone.append(name)
        pieces = self.pieces.only([name for name in self.pieces.pictures if name not in gone])
        return replace(self, pieces=pieces), {(before[name], after[name]) for name in gone}


def page_of(strip):
    return strip.partition("/")[0]


def set_of(page):
    return {"marques": "S-Marques", "isri": "S-ISRI-OCR"}.get(page.partition("-")[0], "S-CDIP")


@cache
def read_page(page):
    """Read one page's strips from their files, in grey."""
    folder = FOLDERS[page]
    pieces = read_pieces(folder)
    if set_of(page) == "S-CDIP":
        joins = _joins_by_place(folder, pieces)
    else:
        joins = pairwise(true_layout(folder)[0])
    renamed = Pieces(
        pictures={f"{page}/{name}": grey for name, grey in pieces.pictures.items()},
        contours={f"{page}/{name}": contour for name, contour in pieces.contours.items()},
        cut_out=pieces.cut_out,
        sheets=pieces.sheets,
    )
    return Known(renamed, frozenset((f"{page}/{a}", f"{page}/{b}") for a, b in joins))


def _joins_by_place(folder, pieces):
    """Return the joins of a truth that gives each strip by its sheet, and the x of its middle."""

    def strip_at(file, x):
        on_sheet = {name: at.x for name, at in pieces.sources.items() if at.file == file}
        return min(on_sheet, key=lambda name: abs(on_sheet[name] - float(x)))

    with folder.with_suffix(".truth.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [(strip_at(*row[:2]), strip_at(*row[2:])) for row in rows]


def mix(pages):
    """Return several `Known` pages in one bag."""
    each = [page.pieces for page in pages]
    pieces = Pieces(
        pictures={name: grey for p in each for name, grey in p.pictures.items()},
        contours={name: contour for p in each for name, contour in p.contours.items()},
        cut_out=any(p.cut_out for p in each),
        sheets={name: sheet for p in each for name, sheet in p.sheets.items()},
    )
    return Known(pieces, frozenset().union(*(page.joins for page in pages)))
