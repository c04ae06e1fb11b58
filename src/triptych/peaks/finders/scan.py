"""Where along one parameter is the transition, give or take?"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid
from scipy.signal import find_peaks

from triptych import InputError
from triptych.peaks.finders.gaussian_process import Observations, draw_curves
from triptych.peaks.finders.interface import finder
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.finders.scan_steps import Steps, measure_steps
from triptych.peaks.grid import Floats

#: The random curves drawn in a first pass, which only shows where to stretch the axis, and then.
PILOT_DRAWS = 200
DRAWS = 2000

#: Roughly how many points a curve has.
CURVE_POINTS = 400

#: A peak counts if it stands this many standard deviations above the valleys on both sides.
SIGNIFICANCE = 3.0

#: The quantiles of the lower end of a 95% interval, of its centre, and of its upper end.
QUANTILES = (0.025, 0.5, 0.975)


@dataclass(frozen=True, eq=False)
class Scan:
    """The Fisher information along a scan, and its significant peaks.

    Attributes
    ----------
    transitions
        A row for each transition, with the tallest peak first: its `position`, the `low` and
        `high` ends of a 95% confidence interval, its `height`, and its `significance` in standard
        deviations. It is empty if none was found.
    curve
        At each `position` of a fine grid: the `estimate`, and `low` and `high` for its 95% band.
    steps
        The raw values that the curve was fitted to: a `position` and `estimate` for each step
        between neighbouring nodes.
    inefficiency
        At each node, how many successive samples are worth one independent sample.
    """

    transitions: pd.DataFrame
    curve: pd.DataFrame
    steps: pd.DataFrame
    inefficiency: Floats


@finder(needs_even_grid=False)
def find_transitions(data: Measurements, seed: int) -> Scan:
    """Return the peaks of the Fisher information along a scan, with 95% confidence intervals.

    Give each node's samples in the order in which they were made, so that their correlation can
    be allowed for. The nodes may be unevenly spaced.

    The method rests on the Cramér–Rao bound. Take any function of a snapshot, and measure how fast
    its mean moves with the parameter, in standard deviations. The greatest possible speed is the
    square root of the Fisher information. We measure the speed of the best linear combination of
    the features over each step, and fit a Gaussian process to it. The interval shows where random
    curves from that fit have their peaks.
    """
    if len(data.grid) != 1:
        raise InputError("A scan has one parameter. Give the samples of one line of the grid.")
    [nodes] = data.grid
    widths = np.diff(nodes)
    steps = measure_steps(data)
    x, speeds = _draw_speeds(nodes, steps, np.random.default_rng(seed))
    low, estimate, high = np.quantile(speeds.clip(0) ** 2, QUANTILES, axis=0)

    peaks = _significant_peaks(x, speeds) if data.changes else []
    table = pd.DataFrame(peaks, columns=["position", "low", "high", "significance"], dtype=float)
    table.insert(3, "height", np.interp(table["position"], x, estimate))

    by_step = (steps.distance.clip(0) / widths) ** 2
    return Scan(
        transitions=table.sort_values("height", ascending=False, ignore_index=True),
        curve=pd.DataFrame({"position": x, "estimate": estimate, "low": low, "high": high}),
        steps=pd.DataFrame({"position": nodes[:-1] + widths / 2, "estimate": by_step}),
        inefficiency=steps.inefficiency,
    )


def _draw_speeds(nodes: Floats, steps: Steps, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return a fine grid, and random curves of the speed on it, shaped (draws, points).

    The speed is the projection's standard deviation times the rate at which its weight in the
    distribution changes. One or the other is usually smooth, so fitting them apart gains precision.
    """
    points_per_step = max(2, CURVE_POINTS // len(nodes))
    in_steps = np.arange((len(nodes) - 1) * points_per_step + 1) / points_per_step
    x = np.interp(in_steps, range(len(nodes)), nodes)
    sd, sd_unit = _observed_sd(steps, points_per_step)
    rate, rate_unit = _observed_rate(steps, np.diff(nodes), points_per_step)

    sd_axis = x
    for n_draws in (PILOT_DRAWS, DRAWS):
        speeds = sd_unit * draw_curves(sd_axis, sd, n_draws, rng).clip(0)
        speeds *= rate_unit * draw_curves(x, rate, n_draws, rng)
        # Near a transition everything changes quickly, so the second fit stretches the axis there.
        stretch = np.median(speeds, axis=0).clip(1e-50) ** 4
        sd_axis = cumulative_trapezoid(stretch / stretch.max() + 0.1, x, initial=0)
    return x, speeds


def _observed_sd(steps: Steps, points_per_step: int) -> tuple[Observations, float]:
    """Return the standard deviation at the nodes, in a unit that makes it near 1, and that unit."""
    n_points = len(steps.distance) * points_per_step + 1
    unit = steps.sd.max() / 3
    sd = steps.sd / unit
    seen = Observations(
        operator=np.eye(n_points)[::points_per_step],
        values=sd,
        noise=np.diag((sd * steps.sd_error) ** 2 + 1e-4),
    )
    return seen, unit


def _observed_rate(
    steps: Steps, widths: Floats, points_per_step: int
) -> tuple[Observations, float]:
    """Return the mean rate over each step, in a unit that makes it near 1, and that unit."""
    trapezium_rule = np.r_[0.5, np.ones(points_per_step - 1), 0.5] / points_per_step
    mean_over_step = np.zeros((len(widths), len(widths) * points_per_step + 1))
    for step, row in enumerate(mean_over_step):
        first = step * points_per_step
        row[first : first + len(trapezium_rule)] = trapezium_rule

    to_rate = 1 / (steps.step_sd * widths)
    unit = 2 * abs(steps.distance).sum() / (1 / to_rate).sum() + 1e-100
    seen = Observations(
        operator=mean_over_step,
        values=steps.distance * to_rate / unit,
        noise=steps.noise * np.outer(to_rate, to_rate) / unit**2,
    )
    return seen, unit


def _significant_peaks(x: Floats, speeds: Floats) -> list[dict[str, float]]:
    """Return each significant peak's position, interval and significance."""
    curves = np.arcsinh(speeds / (np.median(abs(speeds)) + 1e-100))
    mean = curves.mean(axis=0)
    significance = {top: _significance(top, curves, mean) for top in find_peaks(mean)[0]}
    tops = [top for top in significance if significance[top] > SIGNIFICANCE]
    valleys = [left + mean[left:right].argmin() for left, right in pairwise(tops)]
    edges = [0, *valleys, len(x)]

    peaks = []
    for i, top in enumerate(tops):
        around = slice(edges[i], edges[i + 1])
        summits = x[around][curves[:, around].argmax(axis=1)]  # one for each random curve
        low, position, high = np.quantile(summits, QUANTILES)
        peaks.append(
            {"position": position, "low": low, "high": high, "significance": significance[top]}
        )
    return peaks


def _significance(top: int, curves: Floats, mean: Floats) -> float:
    """Return by how many standard deviations the curves fall from a peak, on its weaker side."""
    drop = curves[:, top, None] - curves
    z = drop.mean(axis=0) / drop.std(axis=0).clip(1e-12)
    # A side ends where the mean curve next rises above this peak.
    higher = np.flatnonzero(mean > mean[top])
    start = higher[higher < top].max(initial=-1) + 1
    stop = higher[higher > top].min(initial=len(mean))
    return min(z[start:top].max(), z[top + 1 : stop].max())
