"""Check snapshots of any kind of spin, and give each site as a few numbers, its channels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triptych import InputError
from triptych.errors import check_choice
from triptych.peaks.grid import Floats, numbers

MAX_SPINS = 512 * 512
MAX_SAMPLES = 5_000_000
MAX_BITS = 500_000_000
MAX_STATES = 32

#: What a reader may say that the values are.
VALUES = ("states", "angles", "numbers")

#: A full turn in radians, in degrees and in turns. Only the first is recognised unasked.
FULL_TURNS = (2 * np.pi, 360.0, 1.0)

#: Values beyond the commonest two are taken for faults if their share is under this.
STRAY_SHARE = 1e-3

_CHUNK = 2**20  # values handled at once


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshots:
    """Checked snapshots, with the sites of each in one row.

    Whatever the `kind`, the dot product of two sites' channels says how alike the sites are, and
    is unchanged if every spin is flipped, relabelled or turned in the same way.
    """

    #: One of `VALUES`, or "vectors". States are numbered from 0.
    kind: str
    array: NDArray[Any]  # (samples, sites), or for vectors (samples, sites, components)
    lattice: tuple[int, ...] | None
    n_channels: int
    #: Angles and numbers are measured from this origin, in this unit.
    origin: float = 0.0
    unit: float = 1.0

    @property
    def n_sites(self) -> int:
        return self.array.shape[1]

    @property
    def is_binary(self) -> bool:
        return self.kind == "states" and self.n_channels == 1

    def select(self, rows: NDArray[Any]) -> "Snapshots":
        return replace(self, array=self.array[rows])

    def channels(self, rows: slice = np.s_[:]) -> NDArray[np.float32]:
        """Return (samples, channels, sites), in which a site's mean square length is 1."""
        values = self.array[rows, None]
        if self.is_binary:
            return values * np.float32(2) - 1
        if self.kind == "states":  # the corners of a regular simplex
            q = self.n_channels
            is_in_state = values == np.arange(q, dtype=np.uint8)[:, None]
            return (is_in_state - np.float32(1 / q)) * np.float32((q / (q - 1)) ** 0.5)
        if self.kind == "vectors":
            return values[:, 0].swapaxes(1, 2).astype(np.float32)
        scaled = ((values - np.float64(self.origin)) / self.unit).astype(np.float32)
        if self.kind == "angles":
            return np.concatenate([np.cos(scaled), np.sin(scaled)], axis=1)
        return scaled

    def in_chunks(self) -> Iterator[NDArray[np.float32]]:
        """Yield the channels of a few snapshots at a time."""
        length = max(1, _CHUNK // (self.n_sites * self.n_channels))
        for first in range(0, len(self.array), length):
            yield self.channels(np.s_[first : first + length])

    def describe(self) -> str:
        """Return one snapshot in words, such as "12 × 12 spins with 10 states"."""
        size = " × ".join(map(str, self.lattice or (self.n_sites,)))
        if self.is_binary:
            return f"{size} spins"
        what = {
            "states": f"spins with {self.n_channels} states",
            "angles": f"angles, with {2 * np.pi * self.unit:.3g} for a full turn",
            "vectors": f"unit vectors with {self.n_channels} components",
            "numbers": "plain numbers",
        }
        return f"{size} {what[self.kind]}"


def read_snapshots(samples: Any, values: str | None = None) -> Snapshots:
    """Return checked snapshots. `values` says what they hold, where they do not show it."""
    if values is not None:
        check_choice("values", values, VALUES)
    array = _checked_array(samples)
    levels = _distinct_values(array)
    if values is None and levels is None and _are_unit_vectors(array):
        vectors = array.reshape(len(array), -1, array.shape[-1])
        lattice = _lattice(array.shape[1:-1])
        return Snapshots(kind="vectors", array=vectors, lattice=lattice, n_channels=array.shape[-1])

    lattice = _lattice(array.shape[1:])
    rows = array.reshape(len(array), -1)
    if (rows.min(axis=0) == rows.max(axis=0)).all():
        raise InputError("Every sample is the same, so there is no change to find.")
    kind = values or _recognise(rows, levels)
    if kind == "states":
        return _as_states(rows, lattice, levels)
    if kind == "angles":
        unit = (_full_turn(rows, levels) or 2 * np.pi) / (2 * np.pi)
        return Snapshots(kind=kind, array=rows, lattice=lattice, n_channels=2, unit=unit)
    return _as_numbers(rows, lattice)


def _checked_array(samples: Any) -> NDArray[Any]:
    try:
        array = np.asarray(samples)
    except ValueError:
        raise InputError("The samples differ in length.") from None
    if array.ndim < 2 or not array.size:
        raise InputError(
            "The samples need a row each and a column for each spin, or the shape (n, rows, "
            f"columns); their shape is {array.shape}."
        )
    _check_limit(len(array), "samples", MAX_SAMPLES)
    _check_limit(array[0].size, "spins", MAX_SPINS)
    _check_limit(array.size, "spins in all", MAX_BITS)
    if array.dtype.kind not in "biuf":
        array = numbers(array, "samples array")
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        raise InputError("The samples include nan or infinity. Correct those snapshots.")
    return array.view(np.uint8) if array.dtype == bool else array


def _check_limit(count: int, what: str, limit: int) -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {what}; the limit is {limit:,}.")


def _lattice(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """Return a snapshot's sides, or None if it is a bare row, whose sites may lie anywhere."""
    sides = tuple(side for side in shape if side > 1)
    if len(sides) > 3:
        raise InputError(
            f"A snapshot may have up to three axes; these have the shape {shape}. If they have "
            "more, give each as one row."
        )
    return sides if len(shape) > 1 and sides else None


def _distinct_values(array: NDArray[Any]) -> Floats | None:
    """Return the values that occur, in order, or None if there are over `MAX_STATES`."""
    levels = np.unique(array[0])
    for chunk in np.array_split(array, min(len(array), 1 + array.size // _CHUNK)):
        if len(levels) > MAX_STATES:
            break
        levels = np.union1d(levels, chunk[~np.isin(chunk, levels, kind="sort")])
    return levels.astype(float) if len(levels) <= MAX_STATES else None


def _are_unit_vectors(array: NDArray[Any]) -> bool:
    if array.ndim < 3 or array.shape[-1] not in (2, 3, 4):
        return False
    some = array[:: 1 + len(array) // 100].astype(float)
    return bool(np.allclose((some**2).sum(axis=-1), 1, atol=0.02))


def _recognise(rows: NDArray[Any], levels: Floats | None) -> str:
    """Return the kind of spin that the values show, or ask if they may be either of two."""
    if levels is not None and len(levels) == 2:
        return "states"
    turn = _full_turn(rows, levels)
    if turn == FULL_TURNS[0]:
        return "angles"
    if levels is not None:
        _refuse_faulty_bits(rows, levels)
        # Values such as −1, 0 and 1 are a spin's components, and not the names of states.
        return "numbers" if levels[0] < 0 else "states"
    if turn:
        raise InputError(
            f"The values span {turn:g}, so they may be angles or plain numbers. Set `values` to "
            "angles or numbers."
        )
    return "numbers"


def _full_turn(rows: NDArray[Any], levels: Floats | None) -> float | None:
    """Return the length of the circle that the values fill, if they fill one."""
    span = float(rows.max()) - float(rows.min())
    if levels is None:
        return next((turn for turn in FULL_TURNS if 0.98 < span / turn < 1.002), None)
    # A clock's last hour is one step short of a full turn.
    turn = span + np.diff(levels).min(initial=span)
    if np.all(levels % 1 == 0):
        return float(turn)
    return next((usual for usual in FULL_TURNS if np.isclose(turn, usual, rtol=0.005)), None)


def _refuse_faulty_bits(rows: NDArray[Any], levels: Floats) -> None:
    """Refuse what looks like two-state spins with a fault, which would pass for a third state."""
    counts = np.array([np.count_nonzero(rows == level) for level in levels])
    n_stray = np.sort(counts)[:-2].sum()
    seen = ", ".join(f"{level:g}" for level in levels[:6])
    if n_stray < max(3, STRAY_SHARE * rows.size):
        raise InputError(
            f"The samples include {seen}, but only {n_stray:,} of the values differ from the "
            "commonest two. Correct those, or if they are right, set `values`."
        )
    if levels.tolist() == [-1, 0, 1] and not ((rows == -1).any(1) & (rows == 0).any(1)).any():
        raise InputError(
            "Some samples are written as 0 and 1, and others as −1 and 1. Use one of the two."
        )


def _as_states(
    rows: NDArray[Any], lattice: tuple[int, ...] | None, levels: Floats | None
) -> Snapshots:
    if levels is None:
        raise InputError(
            f"The samples have over {MAX_STATES} different values, which is the limit for states. "
            "Set `values` to angles or numbers."
        )
    states = (rows > levels[:2].mean()).view(np.uint8)
    for boundary in (levels[1:-1] + levels[2:]) / 2:
        states += rows > boundary
    n_channels = 1 if len(levels) == 2 else len(levels)
    return Snapshots(kind="states", array=states, lattice=lattice, n_channels=n_channels)


def _as_numbers(rows: NDArray[Any], lattice: tuple[int, ...] | None) -> Snapshots:
    least = float(rows.min())
    greatest = float(rows.max())
    # Numbers of both signs may be symmetric about zero, which any other origin would spoil.
    origin = 0.0 if least < 0 < greatest else (least + greatest) / 2
    some = rows[:: 1 + rows.size // _CHUNK].astype(float)
    unit = np.sqrt(np.mean((some - origin) ** 2)) or greatest - least
    return Snapshots(
        kind="numbers", array=rows, lattice=lattice, n_channels=1, origin=origin, unit=unit
    )
