"""Four finders that need no training."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from triptych.peaks.curves import curve_peaks, smooth_curves
from triptych.peaks.finders.measurements import (
    SMOOTHING,
    Estimate,
    Measurements,
    on_even_grid,
    smoothed,
)
from triptych.peaks.finders.tally import whiten
from triptych.peaks.grid import Floats, cut, spacing

#: The mean shift pools its points in no other way, and so does best with twice the usual smoothing.
WIDTH, RIDGE = 2 * SMOOTHING, 0.01


def mean_shift(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return Δμᵀ Cov⁻¹ Δμ / step² on the midpoints, for the features' mean μ and covariance.

    It is the Fisher information of a Gaussian whose mean moves. `seed` is unused.
    """
    data = on_even_grid(parameters, samples, symmetries)
    if not data.changes:
        flat = np.zeros(data.shape)
        return Estimate(data.grid, tuple(np.diff(flat, axis=axis) for axis in range(flat.ndim)))
    tally = whiten(data.tally)
    values, shares = tally.values, tally.shares
    means = shares @ values
    spreads = np.stack([shares @ (values * v[:, None]) for v in values.T], axis=1)
    spreads -= means[:, :, None] * means[:, None]
    means, spreads = (
        smoothed(a.reshape(*data.shape, *a.shape[1:]), data.grid, WIDTH) for a in (means, spreads)
    )
    # The ridge keeps a frozen point, whose samples are all alike, from dividing by zero.
    typical = spreads.mean(axis=tuple(range(len(data.grid))))
    spreads += RIDGE * typical + 1e-12 * np.eye(len(typical))
    surfaces = []
    for axis, nodes in enumerate(data.grid):
        slope = np.diff(means, axis=axis)[..., None] / spacing(nodes)
        between = (np.delete(spreads, 0, axis) + np.delete(spreads, -1, axis)) / 2
        surfaces.append((slope * np.linalg.solve(between, slope)).sum(axis=(-2, -1)))
    return Estimate(data.grid, tuple(surfaces))


def pca_slope(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return, on the midpoints, the steepness of the first principal component of the points.

    Each grid point is described by the mean of its samples' features. `seed` is unused.
    """
    tally = on_even_grid(parameters, samples, symmetries).tally
    means = tally.shares @ tally.values.astype(float)
    means -= means.mean(axis=0)
    component = (means @ np.linalg.eigh(means.T @ means)[1][:, -1]).reshape(tally.shape)
    component = smoothed(component, tally.grid)
    slopes = [np.diff(component, axis=a) / (x[1] - x[0]) for a, x in enumerate(tally.grid)]
    return Estimate(tally.grid, tuple(map(np.abs, slopes)))


def susceptibility(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return ``N(⟨m²⟩ − ⟨|m|⟩²)`` on the nodes, for the mean m of N spins.

    `symmetries` and `seed` are unused.
    """
    data = on_even_grid(parameters, samples)
    variance = smoothed(_moment(data, 2) - _moment(data, 1) ** 2, data.grid)
    return Estimate(data.grid, (data.bits.shape[1] * variance,) * len(data.grid))


def binder(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return a table of the maxima and minima of the smoothed cumulant 1 − ⟨m⁴⟩ / 3⟨m²⟩².

    The `strength` column holds their prominence. `symmetries` and `seed` are unused.
    """
    data = on_even_grid(parameters, samples)
    second, fourth = _moment(data, 2), _moment(data, 4)
    # Where m is always 0, take the limit of any other constant m.
    cumulant = 1 - np.divide(fourth, second**2, out=np.ones_like(second), where=second > 0) / 3
    cumulant, tables = smoothed(cumulant, data.grid), []
    for axis, slices in cut(cumulant, data.grid, "Binder cumulant").items():
        for sign in (1, -1):
            found = curve_peaks(smooth_curves(slices.nodes), smooth_curves(sign * slices.curves))
            columns = {"slice": found.curve, "position": found.position}
            tables.append(pd.DataFrame({"axis": axis, **columns, "strength": found.prominence}))
    return Estimate(data.grid, pd.concat(tables, ignore_index=True))


def _moment(data: Measurements, power: int) -> Floats:
    """Return the mean of ``|m|`` to a power at every node."""
    sums = np.bincount(data.point, abs(data.magnetisation) ** power)
    return (sums / np.bincount(data.point)).reshape(data.shape)
