"""A periodic lattice: its bonds and its symmetries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product
from math import prod
from numbers import Integral

import numpy as np

from triptych import InputError
from triptych.peaks.grid import Indices


@dataclass(frozen=True)
class Lattice:
    """A periodic chain, `(n,)`, or rectangle, `(rows, columns)`, with sites numbered row by row.

    >>> lattice = Lattice((4, 4))
    >>> lattice.spins, len(lattice.nearest), lattice.symmetries.shape
    (16, 32, (128, 16))
    """

    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        sides = list(self.shape) if np.iterable(self.shape) else [self.shape]
        are_whole = all(isinstance(side, Integral) and side > 0 for side in sides)
        if len(sides) not in (1, 2) or not are_whole or max(sides) < 2:
            raise InputError(
                "A lattice is (n,) or (rows, columns), in whole numbers, with at least 2 spins; "
                f"got {self.shape!r}."
            )
        object.__setattr__(self, "shape", tuple(int(side) for side in sides if side > 1))

    @property
    def spins(self) -> int:
        """The number of sites."""
        return prod(self.shape)

    @property
    def nearest(self) -> Indices:
        """Pairs of neighbouring sites. If a side has length 2, a pair is listed twice."""
        return self._bonds([(1,)] if len(self.shape) == 1 else [(1, 0), (0, 1)])

    @property
    def next_nearest(self) -> Indices:
        """Pairs of sites across a diagonal, or two apart on a chain."""
        return self._bonds([(2,)] if len(self.shape) == 1 else [(1, 1), (1, -1)])

    @cached_property
    def symmetries(self) -> Indices:
        """A row for each site permutation made of translations, reflections and rotations."""
        return site_symmetries(self.shape)

    @property
    def _sites(self) -> Indices:
        return np.arange(self.spins).reshape(self.shape)

    @property
    def _axes(self) -> tuple[int, ...]:
        return tuple(range(len(self.shape)))

    def _bonds(self, offsets: Sequence[tuple[int, ...]]) -> Indices:
        starts = np.tile(self._sites.ravel(), len(offsets))
        ends = [np.roll(self._sites, offset, self._axes).ravel() for offset in offsets]
        return np.column_stack([starts, np.concatenate(ends)])


def site_symmetries(shape: tuple[int, ...]) -> Indices:
    """Return `Lattice.symmetries` for a periodic lattice with any number of dimensions.

    >>> site_symmetries((3, 3, 3)).shape  # 27 translations, times the cube's 48 symmetries
    (1296, 27)
    """
    axes = tuple(range(len(shape)))
    numbered = np.arange(prod(shape)).reshape(shape)
    transposes = [numbered.transpose(order) for order in permutations(axes)]
    reflections = list(product([np.s_[:], np.s_[::-1]], repeat=len(shape)))
    images = [
        np.roll(sites[reflection], translation, axes).ravel()
        for sites in transposes
        if sites.shape == shape
        for reflection in reflections
        for translation in np.ndindex(shape)
    ]
    return np.unique(images, axis=0)
