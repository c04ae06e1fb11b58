"""Find the true peaks, label them inner or outer, and count the guesses that each slice allows."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triptych import InputError
from triptych.peaks.curves import CurvePeaks, curve_peaks, extend
from triptych.peaks.grid import Floats, Slices, cut, read_grid
from triptych.peaks.noise import could_be_noise
from triptych.peaks.prominence import above_every_peak, choose_prominence, least_for_estimate

MARGIN = 6 / 64

#: The kinds of true peak. Only "inner" is scored. The other three are called outer peaks.
KINDS = ("inner", "near end", "weak", "inferred")


@dataclass(frozen=True, eq=False)
class TruePeaks:
    """The true peaks, and how many guesses each slice allows. They depend on the truth alone.

    Attributes
    ----------
    peaks
        A row for each true peak, in order of `axis`, `slice` and `position`, with its `height`,
        `prominence` (both NaN if it is inferred) and `kind`.
    slices
        A row for each slice: `axis`, `slice`, the value at which the other parameter is `fixed`,
        the `budget` of guesses, and how many of its peaks are `inner`.
    prominence, margin
        The values used, whether given or chosen.
    grid, surfaces
        The nodes of each axis, and the truth's slices along each axis that is scored.
    is_noise
        Whether no ridge stands out from noise, so that the chosen prominence leaves no peak. A
        truth is tested for this only if no prominence is given.
    """

    peaks: pd.DataFrame
    slices: pd.DataFrame
    prominence: float
    margin: float
    grid: tuple[Floats, ...]
    surfaces: dict[int, Slices]
    is_noise: bool = False

    def budget(self, axis: int = 0) -> NDArray[np.int64]:
        """Return how many guesses each slice along `axis` allows."""
        return self.slices["budget"][self.slices["axis"] == axis].to_numpy()


def true_peaks(
    truth: Any,
    grid: Any,
    *,
    prominence: float | None = None,
    margin: float = MARGIN,
    inference_margin: float | None = None,
    pad_slices: bool = True,
    is_estimate: bool = False,
) -> TruePeaks:
    """Find the peaks of the truth, and the kind of each. The arguments are as in `peak_rmse`.

    Set `is_estimate` for a finder's own surface, whose ripples are too smooth to pass for noise.
    The chosen prominence is then at least a twentieth of a typical slice's range.

    >>> key = true_peaks([1, 9, 1, 1, 2.5, 1, 7, 1, 1], range(9), prominence=2, margin=0.2)
    >>> key.peaks["kind"].tolist(), key.budget()
    (['near end', 'weak', 'inner'], array([3]))
    """
    if not (isinstance(margin, Real) and 0 <= margin < 0.5):
        raise InputError(f"margin is a fraction of the span, from 0 to below 0.5; got {margin!r}.")
    if inference_margin is None:
        inference_margin = margin / 2
    if not (isinstance(inference_margin, Real) and 0 <= inference_margin <= margin):
        raise InputError(
            f"inference_margin must lie between 0 and margin; got {inference_margin!r}."
        )
    if not (prominence is None or (isinstance(prominence, Real) and 0 < prominence < np.inf)):
        raise InputError(f"prominence must be a positive number or None; got {prominence!r}.")
    grid = read_grid(grid)
    surfaces = cut(truth, grid, "truth")
    maxima = {axis: _maxima(slices, pad_slices) for axis, slices in surfaces.items()}
    is_noise = False
    if prominence is None and is_estimate:
        prominence = max(choose_prominence(maxima, surfaces), least_for_estimate(surfaces))
    elif prominence is None:
        is_noise = all(could_be_noise(slices.curves) for slices in surfaces.values())
        prominence = above_every_peak(maxima) if is_noise else choose_prominence(maxima, surfaces)

    peaks = []
    budgets = []
    for axis, slices in surfaces.items():
        labelled = _label(axis, slices, maxima[axis], prominence, margin, inference_margin)
        peaks.append(labelled)
        budgets.append(_count_by_slice(axis, slices, labelled))
    return TruePeaks(
        peaks=pd.concat(peaks, ignore_index=True),
        slices=pd.concat(budgets, ignore_index=True),
        prominence=float(prominence),
        margin=margin,
        grid=grid,
        surfaces=surfaces,
        is_noise=is_noise,
    )


def _maxima(slices: Slices, pad: bool) -> CurvePeaks:
    """Return the slices' peaks, placed in steps from the first node, where margins are exact."""
    curves = slices.curves
    x = np.arange(curves.shape[1], dtype=float)
    if pad:
        x, curves = extend(x, curves, float(curves.mean()))
    peaks = curve_peaks(x, curves)
    first_sample = 0.5 if slices.on_midpoints else 0.0
    # A true peak is one of the truth's samples: of a plateau's two central ones, the first.
    return peaks._replace(position=np.floor(peaks.position) + first_sample)


def _label(
    axis: int,
    slices: Slices,
    maxima: CurvePeaks,
    threshold: float,
    margin: float,
    inference_margin: float,
) -> pd.DataFrame:
    """Return one axis's rows of `TruePeaks.peaks`."""
    n_nodes = len(slices.nodes)
    margin_steps = np.round(margin * n_nodes, 9)
    inference_steps = np.round(inference_margin * n_nodes, 9)

    counts = maxima.prominence >= threshold / 2
    found = CurvePeaks._make(column[counts] for column in maxima)
    is_near_end = np.minimum(found.position, n_nodes - 1 - found.position) <= margin_steps
    kind = np.select([is_near_end, found.prominence < threshold], ["near end", "weak"], "inner")

    inferred = [
        _infer_at(end, found, len(slices.fixed), margin_steps, inference_steps)
        for end in (0, n_nodes - 1)
    ]
    peaks = CurvePeaks._make(map(np.concatenate, zip(found, *inferred, strict=True)))
    kind = np.append(kind, np.full(len(peaks.curve) - len(found.curve), "inferred"))

    order = np.lexsort((peaks.position, peaks.curve))
    columns = {
        "axis": axis,
        "slice": peaks.curve[order],
        "position": np.interp(peaks.position[order], np.arange(n_nodes), slices.nodes),
        "height": peaks.height[order],
        "prominence": peaks.prominence[order],
        "kind": kind[order],
    }
    return pd.DataFrame(columns)


def _infer_at(
    end: int, found: CurvePeaks, n_slices: int, margin: float, inference_margin: float
) -> CurvePeaks:
    """Return a peak at this end of each slice that lacks one there, if its neighbour has one.

    The neighbour's ridge probably runs off the grid. The end and the margins are in steps.
    """
    distance = abs(found.position - end)
    neighbours = np.add.outer(found.curve[distance <= inference_margin], [-1, 1])
    lacking = np.setdiff1d(np.arange(n_slices), found.curve[distance <= margin])
    curve = np.intersect1d(neighbours, lacking)
    unknown: Floats = np.full(len(curve), np.nan)
    return CurvePeaks(
        curve=curve, position=np.full(len(curve), float(end)), height=unknown, prominence=unknown
    )


def _count_by_slice(axis: int, slices: Slices, peaks: pd.DataFrame) -> pd.DataFrame:
    """Return one axis's rows of `TruePeaks.slices`."""
    n_slices = len(slices.fixed)
    is_inner = peaks["kind"] == "inner"
    columns = {
        "axis": axis,
        "slice": range(n_slices),
        "fixed": slices.fixed,
        "budget": np.bincount(peaks["slice"], minlength=n_slices),
        "inner": np.bincount(peaks["slice"][is_inner], minlength=n_slices),
    }
    return pd.DataFrame(columns)
