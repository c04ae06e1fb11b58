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

MARGIN = 6 / 64

#: The kinds of true peak. Only "inner" is scored. The other three are called outer peaks.
KINDS = ("inner", "near end", "weak", "inferred")

# The constants for the default prominence, here and in `_choose_prominence` and its helpers, were
# chosen on the Ising models and on synthetic ridges.

#: Noise raises a peak about every third sample. Ridges seldom come three in a row this close.
CROWDED_STEPS = 5

#: Below these shares of a typical slice's strongest peak, a peak is faint, or negligible.
FAINT, NEGLIGIBLE = 1 / 20, 1e-4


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
    """

    peaks: pd.DataFrame
    slices: pd.DataFrame
    prominence: float
    margin: float
    grid: tuple[Floats, ...]
    surfaces: dict[int, Slices]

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
) -> TruePeaks:
    """Find the peaks of the truth, and the kind of each. The arguments are as in `peak_rmse`.

    >>> key = true_peaks([1, 9, 1, 1, 2.5, 1, 7, 1, 1], range(9), prominence=2, margin=0.2)
    >>> key.peaks["kind"].tolist(), key.budget()
    (['near end', 'weak', 'inner'], array([3]))
    """
    if not (isinstance(margin, Real) and 0 <= margin < 0.5):
        raise InputError(f"margin is a fraction of the span, from 0 to below 0.5; got {margin!r}.")
    trigger = margin / 2 if inference_margin is None else inference_margin
    if not (isinstance(trigger, Real) and 0 <= trigger <= margin):
        raise InputError(f"inference_margin must lie between 0 and margin; got {trigger!r}.")
    if not (prominence is None or (isinstance(prominence, Real) and 0 < prominence < np.inf)):
        raise InputError(f"prominence must be a positive number or None; got {prominence!r}.")
    grid = read_grid(grid)
    surfaces = cut(truth, grid, "truth")
    maxima = {axis: _maxima(slices, pad_slices) for axis, slices in surfaces.items()}
    if prominence is None:
        prominence = _choose_prominence(maxima, surfaces)

    tables, counts = [], []
    for axis, slices in surfaces.items():
        table = _label(axis, slices, maxima[axis], prominence, margin, trigger)
        n = len(slices.fixed)
        count = {
            "budget": np.bincount(table["slice"], minlength=n),
            "inner": np.bincount(table["slice"][table["kind"] == "inner"], minlength=n),
        }
        tables.append(table)
        counts.append(
            pd.DataFrame({"axis": axis, "slice": range(n), "fixed": slices.fixed} | count)
        )
    peaks, budgets = (pd.concat(parts, ignore_index=True) for parts in (tables, counts))
    return TruePeaks(peaks, budgets, float(prominence), margin, grid, surfaces)


def _maxima(slices: Slices, pad: bool) -> CurvePeaks:
    """Return the slices' peaks, placed in steps from the first node, where margins are exact."""
    x, curves = np.arange(slices.curves.shape[1], dtype=float), slices.curves
    if pad:
        x, curves = extend(x, curves, float(curves.mean()))
    peaks = curve_peaks(x, curves)
    # A true peak is one of the truth's samples: of a plateau's two central ones, the first.
    return peaks._replace(position=np.floor(peaks.position) + slices.on_midpoints / 2)


def _label(
    axis: int, slices: Slices, maxima: CurvePeaks, least: float, margin: float, trigger: float
) -> pd.DataFrame:
    rows = np.column_stack(maxima)[maxima.prominence >= least / 2]
    index, x, _, prominence = rows.T
    last = len(slices.nodes) - 1
    margin, trigger = np.round(np.array([margin, trigger]) * len(slices.nodes), 9)
    near_end = np.minimum(x, last - x) <= margin
    kind = np.where(near_end, "near end", np.where(prominence < least, "weak", "inner"))

    for end in (0, last):
        beside = np.add.outer(index[abs(x - end) <= trigger], [-1, 1])
        lacking = np.setdiff1d(np.arange(len(slices.fixed)), index[abs(x - end) <= margin])
        inferred = [(s, end, np.nan, np.nan) for s in np.intersect1d(beside, lacking)]
        rows = np.vstack([rows, *inferred])
        kind = np.append(kind, np.full(len(inferred), "inferred"))

    order = np.lexsort((rows[:, 1], rows[:, 0]))
    index, x, height, prominence = rows[order].T
    position = np.interp(x, np.arange(last + 1), slices.nodes)
    return pd.DataFrame(
        {"axis": axis, "slice": index.astype(int), "position": position, "height": height}
        | {"prominence": prominence, "kind": kind[order]}
    )


def _choose_prominence(maxima: dict[int, CurvePeaks], surfaces: dict[int, Slices]) -> float:
    """Return a threshold above the knee of the log prominences, or below the ridges if no noise.

    Any sorted list has a knee, so first look for noise. If fewer than three peaks, or than one in
    ten, look like noise, the threshold is half the smallest prominence of the others. Ripples
    count as noise too, with everything below them, if there are three or they are one peak in ten.

    Otherwise the sorted log prominences fall through the ridges and level off on the noise. The
    knee is the point furthest below the chord from the largest prominence to where the largest
    tenth of the noise begins. Smaller noise is ignored, as it may lie elsewhere in the diagram.
    The threshold is halfway, on a log scale, from the knee to the median peak above it. It is kept
    between 1.5 and 3 times the knee, and never exceeds the largest prominence.
    """
    maxima = {axis: peaks for axis, peaks in maxima.items() if peaks.curve.size}
    if not maxima:
        return 1.0  # Nothing to threshold.
    prominences = np.concatenate([peaks.prominence for peaks in maxima.values()])
    is_noise = np.concatenate([_like_noise(peaks) for peaks in maxima.values()])
    if is_noise.sum() < max(3, len(prominences) / 10):
        # Too little noise to make a knee, but one stray ripple must not set the threshold.
        ripples = np.concatenate([_ripples(peaks, surfaces[a]) for a, peaks in maxima.items()])
        if len(ripples) >= min(3, len(prominences) / 10):
            is_noise |= prominences <= ripples.max()
        return float(prominences[~is_noise].min(initial=prominences.max()) / 2)
    loud, loudest = np.quantile(prominences[is_noise], [0.9, 0.98])
    head = np.sort(prominences[prominences >= loud])[::-1]
    depth = np.linspace(np.log(head[0]), np.log(head[-1]), len(head)) - np.log(head)
    knee = min(head[np.argmax(depth)], loudest)  # A higher bend is among the ridges.
    # Noise has a tail beyond the knee. Clear more of it where the ridges leave room.
    halfway = np.sqrt(np.median(head[head >= knee]) / knee)
    return float(min(knee * np.clip(halfway, 1.5, 3), head[0]))


def _like_noise(peaks: CurvePeaks) -> NDArray[np.bool_]:
    """Return which peaks look like noise, for any of three reasons.

    A peak is crowded if it has a close neighbour on each side with at least a tenth of its
    prominence. Or it is one of three or more faint peaks in its slice. Or it is negligible.
    """
    size = peaks.prominence
    close = (np.diff(peaks.position) <= CROWDED_STEPS) & (np.diff(peaks.curve) == 0)
    on_left, on_right = close & (size[:-1] >= size[1:] / 10), close & (size[1:] >= size[:-1] / 10)
    crowded = np.append(False, on_left) & np.append(on_right, False)
    ridge = _typical_ridge(peaks)
    faint = size < FAINT * ridge
    many = np.bincount(peaks.curve, weights=faint)[peaks.curve] >= 3
    return crowded | (faint & many) | (size < NEGLIGIBLE * ridge)


def _ripples(peaks: CurvePeaks, slices: Slices) -> Floats:
    """Return the prominences of the faint peaks around which the curve is jagged.

    A smooth peak changes the way that it bends twice, once on each flank. Noise does so at most
    samples, so ask for three changes in the six steps around the peak.
    """
    bends = np.sign(np.diff(slices.curves, 2))
    changes = bends[:, 1:] * bends[:, :-1] < 0
    first = np.clip(peaks.position.astype(int) - 4, 0, max(changes.shape[1] - 6, 0))
    window = first[:, None] + np.arange(min(changes.shape[1], 6))
    jagged = changes[peaks.curve[:, None], window].sum(axis=1) >= 3
    return peaks.prominence[jagged & (peaks.prominence < FAINT * _typical_ridge(peaks))]


def _typical_ridge(peaks: CurvePeaks) -> float:
    """Return the median, over the slices, of the greatest prominence."""
    return float(pd.Series(peaks.prominence).groupby(peaks.curve).max().median())
