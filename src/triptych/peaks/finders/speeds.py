"""Smooth the steps of a scan into curves of its speed, the root of its Fisher information."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from triptych.peaks.finders.gaussian_process import Observations, draw_curves
from triptych.peaks.finders.scan_steps import Steps
from triptych.peaks.grid import Floats

#: The random curves drawn in a first pass, which only shows where to stretch the axis, and then.
PILOT_DRAWS = 200
DRAWS = 2000


def draw_speeds(nodes: Floats, steps: Steps, x: Floats, rng: np.random.Generator) -> Floats:
    """Return random curves of the speed, shaped (draws, points). `x` divides each step evenly.

    The speed is the projection's standard deviation times the rate at which its weight in the
    distribution changes. One or the other is usually smooth, so fitting them apart gains precision.
    """
    points_per_step = (len(x) - 1) // (len(nodes) - 1)
    sd, sd_unit = _observed_sd(steps, points_per_step)
    rate, rate_unit = _observed_rate(steps, np.diff(nodes), points_per_step)

    sd_axis = x
    for n_draws in (PILOT_DRAWS, DRAWS):
        speeds = sd_unit * draw_curves(sd_axis, sd, n_draws, rng).clip(0)
        speeds *= rate_unit * draw_curves(x, rate, n_draws, rng)
        # Near a transition everything changes quickly, so the second fit stretches the axis there.
        stretch = np.median(speeds, axis=0).clip(1e-50) ** 4
        sd_axis = cumulative_trapezoid(stretch / stretch.max() + 0.1, x, initial=0)
    return speeds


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
