"""Where along one parameter does the Fisher information peak, give or take?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from triptych import InputError
from triptych.peaks.finders.equilibrium import find_drift, find_suspects
from triptych.peaks.finders.interface import finder
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.finders.reweighting import Reweighting, reweight
from triptych.peaks.finders.scan_steps import Steps, measure_steps
from triptych.peaks.finders.speeds import draw_speeds
from triptych.peaks.finders.summits import significant_peaks, summits
from triptych.peaks.grid import Floats, midpoints

#: Roughly how many points a curve has.
CURVE_POINTS = 400

#: The quantiles of the lower end of a 95% interval, of its centre, and of its upper end.
QUANTILES = (0.025, 0.5, 0.975)

#: How many standard deviations a peak must stand out by. Where the information is constant, the
#: highest bump of a reweighted curve passes the first about once in 100 scans. A Gaussian process
#: smooths such bumps away.
REWEIGHTED_SIGNIFICANCE = 3.5
SMOOTHED_SIGNIFICANCE = 2.5

#: Two runs whose means are this many standard deviations apart have no snapshots in common.
APART = 6

#: A step is a jump if its runs are apart, and it is this many times as steep as those beside it.
JUMP = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan:
    """The Fisher information along a scan, and its significant peaks.

    Attributes
    ----------
    transitions
        A row for each peak, with the tallest first: its `position`, the `low` and `high` ends of a
        95% confidence interval, its `height`, and its `significance` in standard deviations. It is
        empty if none was found. At one size a peak may be a transition or a crossover.
    curve
        At each `position` of a fine grid: the `estimate`, and `low` and `high` for its 95% band.
    steps
        Raw values: a `position` and `estimate` for each step between neighbouring nodes.
    inefficiency
        At each node that was kept, how many successive samples are worth one independent sample.
    suspects
        The nodes that were left out, because their runs differ from those on both sides.
    drifting
        The nodes whose runs begin or end far from their other half, as if not in equilibrium.
    jumps
        The two nodes of each abrupt step that no snapshot bridges. Hysteresis can move such a step.
    features
        For each feature, near the tallest peak: its `weight`, as a share of the estimate, and the
        share of the information that it would give `alone`.
    is_reweighted
        Whether the curve is from reweighting, and not from a Gaussian process through the steps.
    """

    transitions: pd.DataFrame
    curve: pd.DataFrame
    steps: pd.DataFrame
    inefficiency: Floats
    suspects: Floats
    drifting: Floats
    jumps: Floats
    features: pd.DataFrame
    is_reweighted: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Start:
    """A search up to the choice of its method."""

    data: Measurements  # without the suspects
    suspects: Floats
    steps: Steps
    fit: Reweighting | None
    rng: np.random.Generator

    @property
    def support(self) -> float:
        return self.fit.support if self.fit else 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Search:
    """A `Scan`, with what was used to make it."""

    scan: Scan
    data: Measurements  # without the suspects
    reweighting: Reweighting | None
    #: Random curves of the Fisher information that fit the data, at the positions of `scan.curve`.
    curves: Floats
    #: The points of a curve that belong to each row of `scan.transitions`.
    regions: list[slice]

    @property
    def x(self) -> Floats:
        return self.scan.curve["position"].to_numpy()


@finder(needs_even_grid=False)
def find_transitions(data: Measurements, seed: int) -> Scan:
    """Return the peaks of the Fisher information along a scan, with 95% confidence intervals.

    Give each node's samples in the order in which they were made, so that their correlation can
    be allowed for. The nodes may be unevenly spaced.

    Runs that differ from both their neighbours are left out. If the rest fit a model in which one
    statistic has Boltzmann weights, the curve comes from multiple-histogram reweighting, with a
    block bootstrap. Otherwise we measure how fast the best combination of features moves, in its
    standard deviations, and fit a Gaussian process to that. By the Cramér–Rao bound, the greatest
    possible speed is the square root of the Fisher information. Either way, the interval shows
    where random curves that fit the data have their peaks.
    """
    return search(data, seed).scan


def search(data: Measurements, seed: int) -> Search:
    """Do what `find_transitions` does, and keep what was used."""
    start = prepare(data, seed)
    return conclude(start, may_reweight=start.support >= 1)


def prepare(given: Measurements, seed: int) -> Start:
    """Leave out any suspect runs, measure the steps, and fit the model for reweighting."""
    if len(given.grid) != 1:
        raise InputError("A scan has one parameter. Give the samples of one line of the grid.")
    suspects = find_suspects(given)
    data = given.without_nodes(suspects) if len(suspects) else given
    rng = np.random.default_rng(seed)
    steps = measure_steps(data)
    with threadpool_limits(1):  # On matrices so small, threads only wait for one another.
        fit = reweight(data, steps.sure_length, rng) if data.changes else None
    return Start(data=data, suspects=given.grid[0][suspects], steps=steps, fit=fit, rng=rng)


def conclude(start: Start, *, may_reweight: bool) -> Search:
    """Draw the random curves, and find their peaks."""
    data = start.data
    steps = start.steps
    [nodes] = data.grid
    x = _fine_grid(nodes)
    reweighting = start.fit if may_reweight else None
    with threadpool_limits(1):
        if reweighting:
            speeds = np.sqrt(reweighting.fisher_information(x))
        else:
            speeds = draw_speeds(nodes, steps, x, start.rng)
    curves = speeds.clip(0) ** 2
    low, estimate, high = np.quantile(curves, QUANTILES, axis=0)

    threshold = REWEIGHTED_SIGNIFICANCE if reweighting else SMOOTHED_SIGNIFICANCE
    peaks = significant_peaks(speeds, threshold) if data.changes else []
    jumps = _find_jumps(nodes, steps)
    positions = [_summits(x[region], curves[:, region], reweighting) for region, _ in peaks]
    rows = [(*_locate(at, jumps), z) for at, (_, z) in zip(positions, peaks, strict=True)]
    table = pd.DataFrame(rows, columns=["position", "low", "high", "significance"], dtype=float)
    table.insert(3, "height", np.interp(table["position"], x, estimate))
    table = table.sort_values("height", ascending=False)
    busiest = table["position"].iloc[0] if peaks else x[estimate.argmax()]

    by_step = (steps.distance.clip(0) / np.diff(nodes)) ** 2
    scan = Scan(
        transitions=table.reset_index(drop=True),
        curve=pd.DataFrame({"position": x, "estimate": estimate, "low": low, "high": high}),
        steps=pd.DataFrame({"position": midpoints(nodes), "estimate": by_step}),
        inefficiency=steps.inefficiency,
        suspects=start.suspects,
        drifting=nodes[find_drift(data)],
        jumps=jumps,
        features=_rank_features(data, steps, reweighting, busiest),
        is_reweighted=reweighting is not None,
    )
    regions = [peaks[row][0] for row in table.index]
    return Search(scan=scan, data=data, reweighting=reweighting, curves=curves, regions=regions)


def _fine_grid(nodes: Floats) -> Floats:
    points_per_step = max(2, CURVE_POINTS // len(nodes))
    in_steps = np.arange((len(nodes) - 1) * points_per_step + 1) / points_per_step
    return np.interp(in_steps, range(len(nodes)), nodes)


def _summits(x: Floats, curves: Floats, reweighting: Reweighting | None) -> Floats:
    return summits(x, reweighting.blur(x, curves) if reweighting else curves)


def _locate(positions: Floats, jumps: Floats) -> tuple[float, float, float]:
    """Return a peak's position and the ends of its interval."""
    low, position, high = np.quantile(positions, QUANTILES)
    for before, after in jumps:
        if before <= position <= after:  # Nothing shows where in the step it lies.
            low = min(low, before)
            high = max(high, after)
    return position, low, high


def _find_jumps(nodes: Floats, steps: Steps) -> Floats:
    speed = np.pad(steps.distance / np.diff(nodes), 1)
    is_steep = speed[1:-1] > JUMP * np.maximum(speed[:-2], speed[2:])
    is_jump = is_steep & (steps.distance > APART)
    return np.column_stack([nodes[:-1], nodes[1:]])[is_jump]


def _rank_features(
    data: Measurements, steps: Steps, reweighting: Reweighting | None, position: float
) -> pd.DataFrame:
    """Return each feature's part in the projection that was followed through `position`.

    Its `weight` is its term's covariance with the projection, over the projection's variance, so
    the weights sum to 1. `alone` is its squared correlation with the projection.
    """
    [nodes] = data.grid
    step = np.clip(nodes.searchsorted(position) - 1, 0, len(nodes) - 2)
    features = data.features[abs(data.point - step - 0.5) < 2].astype(float)
    features -= features.mean(axis=0)
    direction = reweighting.direction if reweighting else steps.directions[step]
    projection = features @ direction
    variance = projection @ projection + 1e-300
    covariances = projection @ features
    table = pd.DataFrame(
        {
            "feature": data.feature_names,
            "weight": direction * covariances / variance,
            "alone": covariances**2 / variance / (features**2).sum(axis=0).clip(1e-12),
        }
    )
    by_name = table.groupby("feature", sort=False).agg({"weight": "sum", "alone": "max"})
    return by_name.sort_values(["weight", "alone"], ascending=False, key=abs)
