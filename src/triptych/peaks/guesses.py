"""Turn a prediction into guesses: as many peak positions on each slice as its budget allows."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from triptych import InputError
from triptych.errors import check_choice
from triptych.peaks.curves import accuracy_envelope, curve_peaks, extend, smooth_curves
from triptych.peaks.grid import NODE_TOLERANCE, Floats, Indices, cut, numbers
from triptych.peaks.truth import TruePeaks

Rank = Literal["prominence", "height"]
Fill = Literal["none", "ends", "even", "gaps"]


class Guesses(NamedTuple):
    """Guessed positions on all the slices of an answer key."""

    row: Indices  # each one's slice, as a row of `key.slices`
    position: Floats
    strength: Floats | None = None  # by which to rank them, if the method gives any


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Wrap the accuracy curves of W (learning by confusion), so that they are scored as such.

    `curves` has the same form as a surface on midpoints. Each value, from 0 to 1, is the accuracy
    with which samples were classified as lying below or above that midpoint.
    """

    curves: Any


def choose_guesses(
    key: TruePeaks, prediction: Any, *, smooth: bool = True, rank: Rank = "prominence"
) -> tuple[Guesses, Indices]:
    """Return the guesses that fit in the budgets, and how many were offered on each slice."""
    check_choice("rank", rank, get_args(Rank))
    if isinstance(prediction, Mapping | pd.DataFrame):
        guesses = _from_table(key, prediction)
    elif callable(prediction):
        guesses = _from_function(key, prediction)
    else:
        guesses = _from_curves(key, prediction, smooth, rank)
    position = _on_the_grid(key, guesses)

    budget = key.slices["budget"].to_numpy()
    offered = np.bincount(guesses.row, minlength=len(budget))
    if guesses.strength is None and (offered > budget).any():
        row = int(np.argmax(offered > budget))
        axis, index = key.slices[["axis", "slice"]].iloc[row]
        raise InputError(
            f"Slice {index} of axis {axis} was given {offered[row]} guesses; its budget is "
            f"{budget[row]}. Give fewer, or a table with a 'strength' column to rank them."
        )
    kept = _strongest(guesses, budget)
    return Guesses(row=guesses.row[kept], position=position[kept]), offered


def by_slice(row: ArrayLike, value: ArrayLike) -> np.ndarray:
    """Return `row + i·value`, by which to sort or search all slices at once.

    Complex numbers sort by real part first, and faster than `lexsort` sorts two keys.
    """
    return np.asarray(row) + 1j * np.asarray(value)


def _on_the_grid(key: TruePeaks, guesses: Guesses) -> Floats:
    """Return the positions, with any that rounding put outside the grid moved to its end."""
    axis = key.slices["axis"].to_numpy()[guesses.row]
    first, last, n_nodes = np.array([(g[0], g[-1], len(g)) for g in key.grid])[axis].T
    overshoot = np.maximum(first - guesses.position, guesses.position - last)
    is_outside = overshoot > NODE_TOLERANCE * (last - first) / (n_nodes - 1)
    if is_outside.any():
        i = np.argmax(is_outside)
        index = key.slices["slice"].iloc[guesses.row[i]]
        raise InputError(
            f"The guess {guesses.position[i]:g} on slice {index} of axis {axis[i]} lies outside "
            f"the grid, which runs from {first[i]:g} to {last[i]:g}."
        )
    return guesses.position.clip(first, last)


def _strongest(guesses: Guesses, budget: Indices) -> Indices:
    """Return the indices of each slice's strongest guesses. The right-hand one wins a tie."""
    order = np.argsort(by_slice(guesses.row, -guesses.position), kind="stable")
    if guesses.strength is not None:
        strongest_first = by_slice(guesses.row, -guesses.strength)
        order = order[np.argsort(strongest_first[order], kind="stable")]
    row = guesses.row[order]
    return order[_rank_in_group(row) < budget[row]]


def _rank_in_group(groups: Indices) -> Indices:
    """Number the members of each group from 0, given their sorted groups."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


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
    held = _share_out(missing, (lengths / (edges[-1] - edges[0])).tolist())
    gap = np.repeat(np.arange(len(held)), held)  # of each new guess
    return edges[gap] + lengths[gap] * (_rank_in_group(gap) + 1) / (held[gap] + 1)


def _share_out(n_guesses: int, lengths: list[float]) -> Indices:
    """Return how many guesses each gap gets. The lengths sum to 1."""
    held = [0] * len(lengths)

    def priority(gap: int) -> tuple[float, int]:
        # Rounded, so that round-off never decides between equal gaps.
        return -round(lengths[gap] / (held[gap] + 1.5) * 1e10), gap

    queue = sorted(priority(gap) for gap in range(len(lengths)))
    for _ in range(n_guesses):
        _, gap = queue[0]
        held[gap] += 1
        heapq.heapreplace(queue, priority(gap))
    return np.array(held)


def _from_curves(key: TruePeaks, prediction: Any, smooth: bool, rank: Rank) -> Guesses:
    is_accuracy = isinstance(prediction, Accuracy)
    surfaces = cut(prediction.curves if is_accuracy else prediction, key.grid, "prediction")
    by_axis = []
    for axis in key.surfaces:
        if axis not in surfaces:
            raise InputError(f"The truth covers axis {axis}, but the prediction for it is None.")
        x = surfaces[axis].positions
        curves = surfaces[axis].curves
        if is_accuracy:
            if not surfaces[axis].on_midpoints or curves.min() < 0 or curves.max() > 1:
                raise InputError(f"Accuracy on axis {axis} must be from 0 to 1, on the midpoints.")
            x, extended = extend(x, curves, 1.0)
            curves = accuracy_envelope(curves) if smooth else extended
        elif smooth:
            x = smooth_curves(x)
            curves = smooth_curves(curves)
        peaks = curve_peaks(x, curves)
        row = np.flatnonzero(key.slices["axis"] == axis)[peaks.curve]
        by_axis.append(Guesses(row=row, position=peaks.position, strength=getattr(peaks, rank)))
    return Guesses._make(map(np.concatenate, zip(*by_axis, strict=True)))


def _from_function(key: TruePeaks, method: Any) -> Guesses:
    positions = []
    for axis, index, budget in key.slices[["axis", "slice", "budget"]].to_numpy().tolist():
        offered = method(axis, index, budget) if budget else []
        name = f"list of guesses on slice {index} of axis {axis}"
        positions.append(numbers(offered, name).ravel())
    row = np.repeat(np.arange(len(positions)), [len(x) for x in positions])
    return Guesses(row=row, position=np.concatenate(positions))


def _from_table(key: TruePeaks, table: Any) -> Guesses:
    needed = ["axis", "slice", "position"] if len(key.grid) == 2 else ["position"]
    if missing := [name for name in needed if name not in table]:
        raise InputError(f"A table of guesses needs the columns {needed}; it lacks {missing}.")
    given: dict[str, np.ndarray] = {"axis": np.array([0]), "slice": np.array([0])}  # of a scan
    for name in ("axis", "slice", "position", "strength"):
        if name in table:
            given[name] = numbers(table[name], f"{name!r} column of the guesses").ravel()
    try:
        columns = dict(zip(given, np.broadcast_arrays(*given.values()), strict=True))
    except ValueError:
        raise InputError("The columns of the table of guesses differ in length.") from None

    known = pd.MultiIndex.from_frame(key.slices[["axis", "slice"]])
    row = known.get_indexer(pd.MultiIndex.from_arrays([columns["axis"], columns["slice"]]))
    if (row < 0).any():
        i = np.argmax(row < 0)
        raise InputError(
            f"The truth has no slice {columns['slice'][i]:g} on axis {columns['axis'][i]:g}. "
            "Axes and slices are numbered from 0; a slice is an index, not a coordinate."
        )
    return Guesses(row=row, position=columns["position"], strength=columns.get("strength"))
