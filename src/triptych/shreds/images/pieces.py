"""The pictures of a page's pieces."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Grey = NDArray[np.uint8]
Picture = NDArray[np.uint8]  # grey, or with a last axis of red, green and blue
#: Where a piece's left and right edge lay in each of its rows, before they were made straight.
Contour = NDArray[np.float32]

#: A piece whose sides are in this ratio is a strip.
LONG = 6


class Sheet(NamedTuple):
    """A small copy of a picture of many pieces, and each one's outline on it, as rows of (y, x)."""

    picture: Picture
    outlines: Mapping[str, NDArray[np.float64]]


class Cut(NamedTuple):
    """A piece that was cut out of its background."""

    picture: Picture
    contour: Contour


class Source(NamedTuple):
    """The file that a piece was cut from, and the piece's centre in it, in pixels."""

    file: str
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Pieces:
    """The pictures of a page's pieces.

    Attributes
    ----------
    pictures
        A grey picture for each face, by name.
    backs
        For a page printed on both sides, maps each face's name to that of the opposite face.
    cut_out
        Whether the pieces were scanned on a background, and have been cut out of it.
    colours
        The same pictures in colour, for those that have any.
    sheets
        By file name, the pictures of many pieces from which these were cut.
    touching
        Pieces that seem to touch another on their sheet, so their edges may be inaccurate.
    left_out
        Things on a sheet that are not the size of a piece, and are not among the `pictures`.
    contours
        For pieces that were cut out, how the left and the right edge wander: (side, row), in
        pixels to the right.
    sources
        Where each piece lay, for those that were cut from a sheet.
    unused
        The sheets on which some paper is in no piece, each with the share that is left over.
    empty
        The sheets on which nothing lies.
    unread
        The names of the other files in the folder that was given. A subfolder's ends in a slash.
    dpi
        Pixels to an inch of paper, if the files say.
    """

    pictures: Mapping[str, Grey]
    backs: Mapping[str, str] = field(default_factory=dict)
    cut_out: bool = False
    colours: Mapping[str, Picture] = field(default_factory=dict)
    sheets: Mapping[str, Sheet] = field(default_factory=dict)
    touching: Sequence[str] = ()
    left_out: Sequence[str] = ()
    contours: Mapping[str, Contour] = field(default_factory=dict)
    sources: Mapping[str, Source] = field(default_factory=dict)
    unused: Mapping[str, float] = field(default_factory=dict)
    empty: Sequence[str] = ()
    unread: Sequence[str] = ()
    dpi: float | None = None

    def __len__(self) -> int:
        return len(self.pictures) // (2 if self.backs else 1)

    @property
    def usual_shape(self) -> tuple[float, float]:
        """The median height and width of a piece, in pixels."""
        height, width = np.median([grey.shape for grey in self.pictures.values()], axis=0).tolist()
        return height, width

    def only(self, names: Sequence[str]) -> "Pieces":
        """Return some of the pieces of one face."""
        return replace(self, pictures={name: self.pictures[name] for name in names})

    def in_colour(self, name: str) -> Picture:
        """Return a piece with three channels, even if it is grey."""
        if name in self.colours:
            return self.colours[name]
        return np.dstack([self.pictures[name]] * 3)


def in_canonical_order(pieces: Pieces) -> list[str]:
    """Return the names in an order that depends on the pictures alone, all fronts first."""
    key = {
        name: (hashlib.sha256(grey.tobytes()).digest(), name)
        for name, grey in pieces.pictures.items()
    }
    names = sorted(key, key=key.__getitem__)
    if not pieces.backs:
        return names
    fronts = [name for name in names if key[name] <= key[pieces.backs[name]]]
    return fronts + [pieces.backs[name] for name in fronts]


def to_grey(picture: Picture) -> Grey:
    """Return a picture's brightness."""
    if picture.ndim == 2 or picture.shape[2] == 1:
        return picture.reshape(picture.shape[:2])
    return np.asarray(Image.fromarray(picture).convert("L"))


def from_both_edges(left: ArrayLike, right: ArrayLike, width: int) -> NDArray[np.int64]:
    """Return `width` columns counted in from both edges, so that only the middle is distorted."""
    first = np.asarray(left)[..., None]
    last = np.asarray(right)[..., None]
    steps = np.arange(width)
    return np.where(2 * steps < width, first + steps, last - steps[::-1]).clip(first, last)
