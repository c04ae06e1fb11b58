"""Turn a prediction into guesses: as many peak positions on each slice as its budget allows."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from triptych import InputError
from triptych.errors import check_choice
from triptych.peaks.curves import accuracy_envelope, curve_peaks, extend, smooth_curves
from triptych.peaks.grid import NODE_TOLERANCE, Floats, cut, numbers
from triptych.peaks.truth import TruePeaks

Rank = Literal["prominence", "height"]
Fill = Literal["none", "ends", "even", "gaps"]

# What a method puts forward: rows of `key.slices`, positions, and strengths if it has any.
Candidates = tuple[NDArray[np.intp], Floats, Floats | None]


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Wrap the accuracy curves of W (learning by confusion), so that they are scored as such.

    `curves` has the same form as a surface on midpoints. Each value, from 0 to 1, is the accuracy
    with which samples were classified as lying below or above that midpoint.
    """

    curves: Any


def choose_guesses(
    key: TruePeaks, prediction: Any, *, smooth: bool = True, rank: Rank = "prominence"
) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp]]:
    """Return the rows of `key.slices` and positions of the guesses kept, and each row's offers."""
    check_choice("rank", rank, get_args(Rank))
    if isinstance(prediction, Mapping | pd.DataFrame):
        row, x, strength = _from_table(key, prediction)
    elif callable(prediction):
        row, x, strength = _from_function(key, prediction)
    else:
        row, x, strength = _from_curves(key, prediction, smooth, rank)

    axis, index, budget = key.slices[["axis", "slice", "budget"]].to_numpy().T
    first, last, n = np.array([(g[0], g[-1], len(g)) for g in key.grid])[axis[row]].T
    outside = np.maximum(first - x, x - last) > NODE_TOLERANCE * (last - first) / (n - 1)
    if outside.any():
        i = np.argmax(outside)
        raise InputError(
            f"The guess {x[i]:g} on slice {index[row[i]]} of axis {axis[row[i]]} lies outside "
            f"the grid, which runs from {first[i]:g} to {last[i]:g}."
        )
    offered = np.bincount(row, minlength=len(budget))
    if strength is None and (offered > budget).any():
        i = np.argmax(offered > budget)
        raise InputError(
            f"Slice {index[i]} of axis {axis[i]} was given {offered[i]} guesses; its budget is "
            f"{budget[i]}. Give fewer, or a table with a 'strength' column to rank them."
        )
    # Complex numbers sort by real part first, and faster than `lexsort` sorts two keys.
    order = np.argsort(row - 1j * x, kind="stable")
    if strength is not None:
        order = order[np.argsort((row - 1j * strength)[order], kind="stable")]
    place = np.arange(len(row)) - np.searchsorted(row[order], row[order])
    kept = order[place < budget[row[order]]]
    return row[kept], x.clip(first, last)[kept], offered


def fill_guesses(guesses: ArrayLike, budget: int, ends: ArrayLike, fill: Fill = "gaps") -> Floats:
    """Return the guesses to add to `guesses` so that a slice has `budget` of them.

    "ends" adds the two ends in turn. "even" spaces the new guesses evenly, ignoring the old ones.
    "gaps" gives each new guess to the gap with the greatest length / (k + 1.5), where k is the
    number that the gap already holds. The leftmost gap wins a tie. The new guesses are then spaced
    evenly within their gaps.

    >>> fill_guesses([0.25], 3, (0, 1))
    array([0.5 , 0.75])
    """
    check_choice("fill", fill, get_args(Fill))
    guesses = np.asarray(guesses, dtype=float)
    missing = budget - len(guesses)
    if missing <= 0 or fill == "none":
        return np.empty(0)
    if fill == "ends":
        return np.sort(np.resize(np.array(ends, dtype=float), missing))
    edges = np.sort(np.append(guesses if fill == "gaps" else [], ends))
    lengths = np.diff(edges)
    shares = (lengths / (edges[-1] - edges[0])).tolist()
    held = [0] * len(shares)

    def claim(gap: int) -> tuple[float, int]:
        # Rounded, so that round-off never decides between equal gaps.
        return -round(shares[gap] / (held[gap] + 1.5) * 1e10), gap

    queue = sorted(map(claim, range(len(shares))))
    for _ in range(missing):
        gap = queue[0][1]
        held[gap] += 1
        heapq.heapreplace(queue, claim(gap))
    gaps = np.repeat(np.arange(len(held)), held)
    place = np.arange(missing) - np.searchsorted(gaps, gaps) + 1
    return edges[gaps] + lengths[gaps] * place / (np.array(held)[gaps] + 1)


def _from_curves(key: TruePeaks, prediction: Any, smooth: bool, rank: Rank) -> Candidates:
    is_accuracy = isinstance(prediction, Accuracy)
    surfaces = cut(prediction.curves if is_accuracy else prediction, key.grid, "prediction")
    found = []
    for axis in key.surfaces:
        if axis not in surfaces:
            raise InputError(f"The truth covers axis {axis}, but the prediction for it is None.")
        x, curves = surfaces[axis].positions, surfaces[axis].curves
        if is_accuracy:
            if not surfaces[axis].on_midpoints or curves.min() < 0 or curves.max() > 1:
                raise InputError(f"Accuracy on axis {axis} must be from 0 to 1, on the midpoints.")
            x, extended = extend(x, curves, 1.0)
            curves = accuracy_envelope(curves) if smooth else extended
        elif smooth:
            x, curves = smooth_curves(x), smooth_curves(curves)
        peaks = curve_peaks(x, curves)
        row = np.flatnonzero(key.slices["axis"] == axis)[peaks.curve]
        found.append((row, peaks.position, getattr(peaks, rank)))
    row, x, strength = map(np.concatenate, zip(*found, strict=True))
    return row, x, strength


def _from_function(key: TruePeaks, method: Any) -> Candidates:
    guesses = [
        numbers(method(a, s, n) if n else [], f"list of guesses on slice {s} of axis {a}").ravel()
        for a, s, n in key.slices[["axis", "slice", "budget"]].to_numpy().tolist()
    ]
    row = np.repeat(np.arange(len(guesses)), [len(x) for x in guesses])
    return row, np.concatenate(guesses), None


def _from_table(key: TruePeaks, table: Any) -> Candidates:
    needed = ["axis", "slice", "position"] if len(key.grid) == 2 else ["position"]
    if missing := [name for name in needed if name not in table]:
        raise InputError(f"A table of guesses needs the columns {needed}; it lacks {missing}.")
    given = [name for name in ("axis", "slice", "position", "strength") if name in table]
    columns = {name: numbers(table[name], f"{name!r} column of the guesses") for name in given}
    try:
        spread = np.broadcast_arrays(*map(np.ravel, ({"axis": 0, "slice": 0} | columns).values()))
    except ValueError:
        raise InputError("The columns of the table of guesses differ in length.") from None
    axis, index, x, *strength = spread
    known = pd.MultiIndex.from_frame(key.slices[["axis", "slice"]])
    row = known.get_indexer(pd.MultiIndex.from_arrays([axis, index]))
    if (row < 0).any():
        raise InputError(
            f"The truth has no slice {index[row < 0][0]:g} on axis {axis[row < 0][0]:g}. "
            "Axes and slices are numbered from 0; a slice is an index, not a coordinate."
        )
    return row, x, strength[0] if strength else None
