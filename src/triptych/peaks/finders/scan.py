"""Where along one parameter is the transition, give or take?"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from triptych import InputError
from triptych.peaks.finders.measurements import Measurements, read_measurements
from triptych.peaks.finders.process import draw_curves
from triptych.peaks.finders.series import inefficiency
from triptych.peaks.grid import Floats, Indices

BLOCKS = 5  # stretches of time, each of which is measured along a direction learnt from the others
REACHES = 1, 0.25, 0.08  # how far that direction is pooled, as a share of the scan
DRAWS = 2000
POINTS = 400  # of the curve, roughly
#: A peak counts if it stands this many standard deviations above the valleys on both sides.
SIGNIFICANCE = 3.0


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


def find_transitions(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Scan:
    """Return the peaks of the Fisher information along a scan, with 95% confidence intervals.

    Give each node's samples in the order in which they were made, so that their correlation can
    be allowed for. The nodes may be unevenly spaced.

    The method rests on the Cramér–Rao bound. Take any function of a snapshot, and measure how fast
    its mean moves with the parameter, in standard deviations. The greatest possible speed is the
    square root of the Fisher information. We measure the speed of the best linear combination of
    the features over each step, and fit a Gaussian process to it. The interval shows where random
    curves from that fit have their peaks.
    """
    data = read_measurements(parameters, samples, symmetries)
    if len(data.grid) != 1:
        raise InputError("A scan has one parameter. Give the samples of one line of the grid.")
    (nodes,), rng = data.grid, np.random.default_rng(seed)
    runs = np.split(data.features.astype(float), data.starts[1:])
    blocks = np.split((BLOCKS * data.time).astype(int), data.starts[1:])
    options = (_measure(runs, blocks, blend) for blend in _blends(nodes, runs, blocks))
    seen = max(options, key=lambda option: option.sure_length)

    # The speed is the blend's standard deviation times the rate at which its weight changes. One
    # or the other is usually smooth, so fitting them apart gains precision.
    parts, widths = max(2, POINTS // len(nodes)), np.diff(nodes)
    x = np.interp(np.arange(len(widths) * parts + 1) / parts, range(len(nodes)), nodes)
    at_nodes = np.eye(len(x))[::parts]
    over_steps = (
        1 - abs(np.arange(len(x)) / parts - np.arange(len(widths))[:, None] - 0.5) * 2 >= -1e-9
    ) * 1.0
    over_steps = (over_steps - (at_nodes[1:] + at_nodes[:-1]) / 2) / parts  # the trapezium rule
    sd_unit = seen.sd.max() / 3
    sd = seen.sd / sd_unit, np.diag((seen.sd / sd_unit * seen.sd_error) ** 2 + 1e-4)
    per_step = 1 / (seen.step_sd * widths)
    unit = 2 * abs(seen.distance).sum() / (1 / per_step).sum() + 1e-100
    rate = seen.distance * per_step / unit, seen.noise * np.outer(per_step, per_step) / unit**2
    ruler = x
    for count in 200, DRAWS:
        speeds = sd_unit * draw_curves(ruler, at_nodes, *sd, count, rng).clip(0)
        speeds *= unit * draw_curves(x, over_steps, *rate, count, rng)
        # Near a transition everything changes quickly, so the second fit stretches the axis there.
        pace = np.median(speeds, axis=0).clip(1e-50) ** 4
        ruler = cumulative_trapezoid(pace / pace.max() + 0.1, x, initial=0)

    low, middle, high = np.quantile(speeds.clip(0) ** 2, [0.025, 0.5, 0.975], axis=0)
    peaks = (
        _peaks(x, np.arcsinh(speeds / (np.median(abs(speeds)) + 1e-100))) if data.changes else []
    )
    table = pd.DataFrame(peaks, columns=["position", "low", "high", "significance"], dtype=float)
    table.insert(3, "height", np.interp(table["position"], x, middle))
    return Scan(
        table.sort_values("height", ascending=False, ignore_index=True),
        pd.DataFrame({"position": x, "estimate": middle, "low": low, "high": high}),
        pd.DataFrame(
            {"position": nodes[:-1] + widths / 2, "estimate": (seen.distance.clip(0) / widths) ** 2}
        ),
        seen.inefficiency,
    )


@dataclass(frozen=True, eq=False)
class _Steps:
    """What one blend of the features does along the scan."""

    sd: Floats  # at each node
    sd_error: Floats  # as a share of it
    inefficiency: Floats
    step_sd: Floats  # over each step
    distance: Floats  # how far the mean moves there, in those standard deviations
    noise: Floats  # the covariance of the distances

    @property
    def sure_length(self) -> float:
        return float(self.distance.sum() - 2 * self.noise.sum() ** 0.5)


def _measure(runs: list[Floats], blocks: list[Indices], blend: Floats) -> _Steps:
    """Follow a blend, which is given for each step and block, through each node's run."""
    counts, shift, values = np.array([len(run) for run in runs]), np.zeros(len(blend)), []
    means = [run.mean(axis=0) for run in runs]
    for j, (run, block) in enumerate(zip(runs, blocks, strict=True)):
        sides = [max(j - 1, 0), min(j, len(blend) - 1)]  # the steps before and after the node
        values.append(np.einsum("ik,sik->is", run - means[j], blend[sides][:, block]))
        for step in set(sides):
            moved = ((run - (means[step] + means[step + 1]) / 2) * blend[step, block]).sum(axis=1)
            shift[step] += moved.mean() * (1 if step < j else -1)
    spreads = np.array([np.cov(y.T) for y in values])
    # Two frozen states are infinitely far apart, but so few samples cannot show it.
    variance = (spreads[:-1, 1, 1] + spreads[1:, 0, 0]) / 2 + shift**2 / 4 / counts[1:] + 1e-8
    step_sd, series = variance**0.5, [y.mean(axis=1, keepdims=True) for y in values]
    nearby = [slice(max(j - 1, 0), j + 2) for j in range(len(runs))]
    slow = np.array([inefficiency(series[near])[0] for near in nearby])
    squares = [(y / (y.std() or 1)) ** 2 for y in series]
    slow_squares = np.array([inefficiency(squares[near])[0] for near in nearby])
    tails = uniform_filter1d([max(y.var(), 1) for y in squares], 3)
    sd_error = np.sqrt(tails * slow_squares / counts) / 2

    noise = np.zeros((len(runs) + 1,) * 2)
    for j, spread in enumerate(spreads):
        noise[j : j + 2, j : j + 2] += spread * [[1, -1], [-1, 1]] * slow[j] / counts[j]
    noise, distance = noise[1:-1, 1:-1] / np.outer(step_sd, step_sd), shift / step_sd
    # A node's run can be too short to show any of its noise; and the variance is uncertain too.
    hidden = (2 / counts[1:] - noise.diagonal()).clip(0) + 0.01 / counts[1:]
    noise += np.diag(
        hidden
        + uniform_filter1d(distance, 3) ** 2
        * np.minimum(sd_error[1:] ** 2 + sd_error[:-1] ** 2, 0.1)
    )
    sd = np.sqrt((spreads[:, 0, 0] + spreads[:, 1, 1]) / 2 + 1e-8)
    return _Steps(sd, sd_error, slow, step_sd, distance, noise)


def _blends(nodes: Floats, runs: list[Floats], blocks: list[Indices]) -> Floats:
    """Return the best blend, by reach, step and block: Cov⁻¹ Δμ, pooled over the steps nearby.

    In a thermal scan it is the energy at every temperature, so pooling costs nothing.
    """
    middles, widths = (nodes[1:] + nodes[:-1]) / 2, np.diff(nodes)
    gaps = (middles[:, None] - middles) / np.ptp(nodes)
    # Tapering at the ends stops the end nodes' noise from ruling a sum in which the rest cancel.
    taper = np.sin(np.pi * (middles - nodes[0]) / np.ptp(nodes)) ** 0.5
    pooling = np.exp(-0.5 * (gaps / np.reshape(REACHES, (-1, 1, 1))) ** 2) * taper
    pooling /= (pooling @ widths)[..., None]
    found = []
    for block in range(BLOCKS):
        rest = [run[own != block] for run, own in zip(runs, blocks, strict=True)]
        shifts = np.diff([run.mean(axis=0) for run in rest], axis=0)
        spreads = np.array([np.atleast_2d(np.cov(run.T, bias=True)) for run in rest])
        spreads = (spreads[1:] + spreads[:-1]) / 2 * widths[:, None, None]
        pooled = np.tensordot(pooling, spreads, 1)
        pooled += 1e-6 * np.diag(pooled.mean(axis=(0, 1)).diagonal() + 1e-6)
        moved = pooling @ shifts
        blend = np.linalg.solve(pooled, moved[..., None])[..., 0]
        found.append(blend / np.sqrt((blend * moved).sum(axis=-1, keepdims=True) + 1e-100))
    return np.stack(found, axis=2)


def _peaks(x: Floats, curves: Floats) -> list[tuple[float, ...]]:
    """Return each significant peak's position, interval and significance."""
    mean = curves.mean(axis=0)
    strength = {}
    for top in find_peaks(mean)[0]:
        drop = curves[:, top, None] - curves
        z = drop.mean(axis=0) / drop.std(axis=0).clip(1e-12)
        # A side ends where the curve next rises above this peak.
        higher = np.r_[-1, np.flatnonzero(mean > mean[top]), len(x)]
        start, stop = higher[higher < top].max() + 1, higher[higher > top].min()
        if (least := min(z[start:top].max(), z[top + 1 : stop].max())) > SIGNIFICANCE:
            strength[top] = least
    tops = list(strength)
    edges = [0, *(a + mean[a:b].argmin() for a, b in pairwise(tops)), len(x)]
    return [
        (*np.quantile(x[a + curves[:, a:b].argmax(axis=1)], [0.5, 0.025, 0.975]), strength[top])
        for top, a, b in zip(tops, edges, edges[1:], strict=False)
    ]
