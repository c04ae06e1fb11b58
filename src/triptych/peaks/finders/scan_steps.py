"""How far the snapshots move over each step of a scan, and the noise in that distance.

Each snapshot's features are projected onto one direction, which gives it one number. A step is the
gap between two neighbouring nodes. Its distance is the change in the mean of that projection, in
the projection's standard deviations.

This needs no model of the snapshots, and no overlap between runs. The steps are:

1. The direction is Fisher's linear discriminant, pooled over nearby steps.
2. It is learnt on one part of each run and applied to another (cross-fitting).
3. The distance is a standardised difference of means (Cohen's d).
4. Its noise is that of the two means, times their statistical inefficiency, and that of the
   standard deviation, by the delta method.
5. Three bounds of our own keep short or frozen runs from looking more precise than they are. They
   are the constants below, and the cap in `_step_sd`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from triptych.peaks.finders.autocorrelation import local_inefficiency
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.grid import Floats, Indices, midpoints

#: Each run is cut into this many stretches of time. Each is projected onto a direction that was
#: learnt from the others, so that noise cannot make a distance of its own.
BLOCKS = 5

#: How far along the scan a direction may be pooled, as a share of its length. The best is used.
POOLING_WIDTHS = (1, 0.25, 0.08)

#: Between two runs of n independent samples, a distance has a variance of 2 / n. A run that happens
#: to show less noise is not believed, and a further 0.01 / n keeps the covariance invertible.
LEAST_NOISE = 2
EXTRA_NOISE = 0.01

#: The delta method holds only for small errors, so a spread's relative variance is capped at this.
GREATEST_SPREAD_ERROR = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class Steps:
    """What the projection does along the scan."""

    directions: Floats  # its weights, (steps, features)
    sd: Floats  # its standard deviation at each node
    sd_error: Floats  # the standard error of that, as a share of it
    inefficiency: Floats  # at each node
    step_sd: Floats  # its standard deviation over each step
    distance: Floats  # how far its mean moves there, in those standard deviations
    noise: Floats  # the covariance of the distances, (steps, steps)

    @property
    def sure_length(self) -> float:
        """The total distance, less two standard errors."""
        return float(self.distance.sum() - 2 * self.noise.sum() ** 0.5)


def measure_steps(data: Measurements) -> Steps:
    """Return the steps of a scan, along the directions in which it surely moves furthest."""
    [nodes] = data.grid
    runs = data.split_by_point(data.features.astype(float))
    blocks = data.split_by_point(data.blocks(BLOCKS) % BLOCKS)
    candidates = [
        _measure(runs, blocks, directions) for directions in _best_directions(nodes, runs, blocks)
    ]
    return max(candidates, key=lambda steps: steps.sure_length)


def _best_directions(nodes: Floats, runs: list[Floats], blocks: list[Indices]) -> Floats:
    """Return Cov⁻¹ Δμ, pooled over nearby steps, shaped (pooling widths, steps, blocks, features).

    In a thermal scan it is the energy at every temperature, so pooling costs nothing.
    """
    widths = np.diff(nodes)
    pooling = _pooling_weights(nodes)
    by_block = []
    for held_out in range(BLOCKS):
        rest = [run[block != held_out] for run, block in zip(runs, blocks, strict=True)]
        shifts = np.diff([run.mean(axis=0) for run in rest], axis=0)
        at_nodes = np.array([np.atleast_2d(np.cov(run.T, bias=True)) for run in rest])
        over_steps = midpoints(at_nodes) * widths[:, None, None]

        covariance = np.tensordot(pooling, over_steps, 1)
        covariance += 1e-6 * np.diag(covariance.mean(axis=(0, 1)).diagonal() + 1e-6)
        shift = pooling @ shifts
        direction = np.linalg.solve(covariance, shift[..., None])[..., 0]
        norm = np.sqrt((direction * shift).sum(axis=-1, keepdims=True) + 1e-100)
        by_block.append(direction / norm)
    return np.stack(by_block, axis=2)


def _pooling_weights(nodes: Floats) -> Floats:
    """Return each step's weight in each step's direction, shaped (pooling widths, steps, steps)."""
    middles = midpoints(nodes)
    gaps = (middles[:, None] - middles) / np.ptp(nodes)
    # Tapering at the ends stops the end nodes' noise from ruling a sum in which the rest cancel.
    taper = np.sin(np.pi * (middles - nodes[0]) / np.ptp(nodes)) ** 0.5
    weights = np.exp(-0.5 * (gaps / np.reshape(POOLING_WIDTHS, (-1, 1, 1))) ** 2) * taper
    return weights / (weights @ np.diff(nodes))[..., None]


def _measure(runs: list[Floats], blocks: list[Indices], directions: Floats) -> Steps:
    """Follow the projection through each node's run. `directions` is (steps, blocks, features)."""
    counts = np.array([len(run) for run in runs])
    projections, shift = _project(runs, blocks, directions)
    covariances = np.array([np.cov(projection.T) for projection in projections])  # (nodes, 2, 2)
    variance_before = covariances[:, 0, 0]
    variance_after = covariances[:, 1, 1]
    step_sd = _step_sd(variance_after[:-1], variance_before[1:], shift, counts[1:])
    distance = shift / step_sd

    series = [projection.mean(axis=1, keepdims=True) for projection in projections]
    slowness = local_inefficiency(series)
    sd_error = _relative_error_of_sd(series, counts)
    of_means = _covariance_of_shifts(covariances, slowness, counts) / np.outer(step_sd, step_sd)
    of_spreads = _noise_from_spreads(distance, sd_error)
    unseen = _unseen_noise(of_means.diagonal(), counts[1:])

    return Steps(
        directions=directions.mean(axis=1),
        sd=np.sqrt((variance_before + variance_after) / 2 + 1e-8),
        sd_error=sd_error,
        inefficiency=slowness,
        step_sd=step_sd,
        distance=distance,
        noise=of_means + np.diag(unseen + of_spreads),
    )


def _step_sd(first: Floats, second: Floats, shift: Floats, counts: Indices) -> Floats:
    """Return the pooled standard deviation over each step, from the variances at its two ends.

    Two frozen states are infinitely far apart, but n samples cannot show it. So we add the variance
    that one sample halfway between them would give, which caps the distance at 2√n.
    """
    return np.sqrt((first + second) / 2 + (shift / 2) ** 2 / counts + 1e-8)


def _noise_from_spreads(distance: Floats, sd_error: Floats) -> Floats:
    """Return the variance that each distance has because its standard deviation is estimated.

    The distance is averaged with its neighbours', or one that is low by chance would get too
    much weight.
    """
    relative = np.minimum(sd_error[1:] ** 2 + sd_error[:-1] ** 2, GREATEST_SPREAD_ERROR)
    return uniform_filter1d(distance, 3) ** 2 * relative


def _unseen_noise(seen: Floats, counts: Indices) -> Floats:
    return (LEAST_NOISE / counts - seen).clip(0) + EXTRA_NOISE / counts


def _project(
    runs: list[Floats], blocks: list[Indices], directions: Floats
) -> tuple[list[Floats], Floats]:
    """Return each node's centred projections, and the shift of their mean over each step.

    A node's projections are shaped (samples, 2): along the direction of the step before it, and of
    the step after it. At an end of the scan, its one step serves as both.
    """
    n_steps = len(directions)
    means = [run.mean(axis=0) for run in runs]
    projections = []
    shift = np.zeros(n_steps)
    for node, (run, block) in enumerate(zip(runs, blocks, strict=True)):
        sides = [max(node - 1, 0), min(node, n_steps - 1)]
        projections.append(np.einsum("ik,sik->is", run - means[node], directions[sides][:, block]))
        for step in set(sides):
            middle = (means[step] + means[step + 1]) / 2
            from_middle = ((run - middle) * directions[step, block]).sum(axis=1).mean()
            shift[step] += from_middle if step < node else -from_middle
    return projections, shift


def _relative_error_of_sd(series: list[Floats], counts: Indices) -> Floats:
    """Return the standard error of each node's standard deviation, as a share of it."""
    squares = [(values / (values.std() or 1)) ** 2 for values in series]
    tails = uniform_filter1d([max(square.var(), 1) for square in squares], 3)
    return np.sqrt(tails * local_inefficiency(squares) / counts) / 2


def _covariance_of_shifts(covariances: Floats, slowness: Floats, counts: Indices) -> Floats:
    """Return the shifts' covariance. A node's error lengthens one step and shortens the next."""
    n_nodes = len(counts)
    signs = np.array([[1, -1], [-1, 1]])
    padded = np.zeros((n_nodes + 1, n_nodes + 1))  # with a step beyond each end
    for node, covariance in enumerate(covariances):
        sides = slice(node, node + 2)
        padded[sides, sides] += covariance * signs * slowness[node] / counts[node]
    return padded[1:-1, 1:-1]
