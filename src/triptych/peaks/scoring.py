"""PeakRMSE, its variants, and the two scores between which a method should fall."""

from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from triptych import InputError
from triptych.errors import check_choice
from triptych.peaks.guesses import Fill, Rank, choose_guesses, fill_guesses
from triptych.peaks.truth import MARGIN, TruePeaks, true_peaks


@dataclass(frozen=True, eq=False)
class Score:
    """A prediction's PeakRMSE, and everything that went into it.

    Attributes
    ----------
    value
        The root mean square of the inner peaks' errors, in the units of the grid.
    prominence
        The threshold used, whether given or chosen.
    filled
        How many guesses were added because the prediction gave too few.
    peaks
        `key.peaks`, with each peak's `nearest` guess or end, and the distance to it (`error`).
        `paired` is the peak's guess when peaks and guesses are paired in order.
    slices
        `key.slices`, with how many guesses were `offered` and how many `filled` in.
    guesses
        A row for each guess: `axis`, `slice`, `position`, and whether it was `filled` in.
    key
        The true peaks, against which other predictions can be scored.
    """

    value: float
    prominence: float
    filled: int
    peaks: pd.DataFrame = field(repr=False)
    slices: pd.DataFrame = field(repr=False)
    guesses: pd.DataFrame = field(repr=False)
    key: TruePeaks = field(repr=False)

    @property
    def inner(self) -> pd.DataFrame:
        """The rows of `peaks` that are scored."""
        return self.peaks[self.peaks["kind"] == "inner"]

    @property
    def one_to_one(self) -> float:
        """The RMSE of all peaks, outer ones too, pairing a slice's peaks and guesses in order."""
        return _rms(self.peaks["paired"] - self.peaks["position"])

    def along(self, axis: int) -> float | None:
        """Return the PeakRMSE of one axis, or None if it has no inner peak."""
        errors = self.inner["error"][self.inner["axis"] == axis]
        return _rms(errors) if len(errors) else None

    def single(self, axis: int | None = None) -> float | None:
        """Return the RMSE of inner peaks alone in their slices, or None if there are none.

        The ends of the slice do not count as guesses. By default both axes are pooled.
        """
        alone = self.peaks.drop_duplicates(["axis", "slice"], keep=False)
        alone = alone[(alone["kind"] == "inner") & ((alone["axis"] == axis) | (axis is None))]
        return _rms(alone["paired"] - alone["position"]) if len(alone) else None


def peak_rmse(
    truth: Any,
    prediction: Any,
    grid: Any,
    *,
    prominence: float | None = None,
    margin: float = MARGIN,
    inference_margin: float | None = None,
    pad_slices: bool = True,
    smooth: bool = True,
    rank: Rank = "prominence",
    fill: Fill = "gaps",
) -> Score:
    """Score how well a prediction locates the ridges of the truth.

    Parameters
    ----------
    truth
        `(g00, g11)`, indexed [λ₀, λ₁]. Each lies on the nodes or on the midpoints of its own axis,
        or is None to leave that axis unscored. You may instead give one array, for both axes or
        for a scan of one parameter.
    prediction
        Surfaces in the same forms, or `Accuracy` curves. Or guessed positions, either as a table
        of `axis`, `slice`, `position` and optionally `strength`, or as a function of
        `(axis, slice, budget)`.
    grid
        `(lam0, lam1)`, or one array for a scan: increasing, evenly spaced nodes.
    prominence
        The least prominence of an inner (scored) peak, in the truth's units. A weaker peak with
        at least half of it is outer: it adds to the budget of guesses, but is not scored. By
        default the threshold is chosen to separate the truth's ridges from its noise.
    margin
        A peak within this fraction of the span (nodes × step) from an end is outer.
    inference_margin
        If a peak is this near an end, the neighbouring slices are assumed to have an outer peak
        there too. By default, half of `margin`.
    pad_slices
        Add the truth's mean at both ends of its slices, so that an end sample can be a peak.
    smooth
        Smooth predicted curves before looking for their peaks. The truth is never smoothed.
    rank
        Which peaks of a predicted curve to keep when there are too many.
    fill
        Where to add guesses when there are too few: see `fill_guesses`.

    Examples
    --------
    >>> x = np.arange(64) / 64
    >>> peak_rmse(1 / (1 + (x - 0.5) ** 2), {"position": [0.375]}, x).value
    0.125
    """
    key = true_peaks(
        truth,
        grid,
        prominence=prominence,
        margin=margin,
        inference_margin=inference_margin,
        pad_slices=pad_slices,
    )
    return score(key, prediction, smooth=smooth, rank=rank, fill=fill)


def score(
    key: TruePeaks,
    prediction: Any,
    *,
    smooth: bool = True,
    rank: Rank = "prominence",
    fill: Fill = "gaps",
) -> Score:
    """Score a prediction against the result of `true_peaks`. See `peak_rmse` for the options."""
    if not key.slices["inner"].any():
        raise InputError(
            f"The truth has no inner peak, so there is nothing to score: no peak of prominence "
            f"{key.prominence:g} or more lies over {key.margin:g} of the span from both ends. "
            "Lower the prominence or the margin, or widen the grid."
        )
    check_choice("fill", fill, get_args(Fill))
    row, x, offered = choose_guesses(key, prediction, smooth=smooth, rank=rank)
    axis, index, budget = key.slices[["axis", "slice", "budget"]].to_numpy().T
    ends = np.array([nodes[[0, -1]] for nodes in key.grid])[axis]

    # Complex numbers sort by real part first, so row + i·position orders all slices at once.
    own = np.sort(row + 1j * x)
    starts = np.searchsorted(own.real, np.arange(len(budget) + 1))
    policy = "gaps" if fill == "none" else fill  # Pairing needs a guess for every peak.
    extra = [
        s + 1j * fill_guesses(own.imag[starts[s] : starts[s + 1]], budget[s], ends[s], policy)
        for s in np.flatnonzero(offered < budget)
    ]
    complete = np.concatenate([own, *extra])
    guesses = own if fill == "none" else complete
    candidates = np.sort(np.append(guesses, np.arange(len(ends))[:, None] + 1j * ends))

    position = key.peaks["position"].to_numpy()
    targets = np.repeat(np.arange(len(budget)), budget) + 1j * position
    nearest = candidates[np.searchsorted((candidates[:-1] + candidates[1:]) / 2, targets)].imag
    error = np.abs(nearest - position)
    peaks = key.peaks.assign(nearest=nearest, error=error, paired=np.sort(complete).imag)

    order = np.argsort(guesses, kind="stable")
    row, added = guesses[order].real.astype(int), order >= len(own)
    table = pd.DataFrame(
        {"axis": axis[row], "slice": index[row], "position": guesses[order].imag, "filled": added}
    )
    slices = key.slices.assign(offered=offered, filled=np.bincount(row[added], minlength=len(axis)))
    value = _rms(error[peaks["kind"] == "inner"])
    return Score(value, key.prominence, int(added.sum()), peaks, slices, table, key)


def floor_score(key: TruePeaks, *, smooth: bool = True) -> Score:
    """Score a perfect prediction: the truth itself, interpolated to the nodes."""
    surfaces: list[Any] = [None] * len(key.grid)
    for axis, slices in key.surfaces.items():
        curves = np.array([np.interp(slices.nodes, slices.positions, y) for y in slices.curves])
        surfaces[axis] = (curves if axis else curves.T).reshape([len(x) for x in key.grid])
    return score(key, surfaces, smooth=smooth)


def blind_score(key: TruePeaks) -> Score:
    """Score a method that knows only each slice's budget, and spaces its guesses evenly."""
    return score(key, lambda axis, index, budget: [], fill="even")


def _rms(errors: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))
