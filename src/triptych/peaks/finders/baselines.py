"""Four finders that need no training."""

import numpy as np
import pandas as pd

from triptych.peaks.curves import curve_peaks, smooth_curves
from triptych.peaks.finders.histogram import Histogram
from triptych.peaks.finders.interface import SMOOTHING, Estimate, finder, smoothed
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.finders.reduction import whiten
from triptych.peaks.grid import Floats, cut, spacing

#: The mean shift pools its points in no other way, and so does best with twice the usual smoothing.
SHIFT_SMOOTHING = 2 * SMOOTHING

#: This share of the typical covariance is added at every point. It keeps a frozen point, whose
#: samples are all alike, from dividing by zero.
SHIFT_RIDGE = 0.01


@finder()
def mean_shift(data: Measurements, seed: int) -> Estimate:
    """Return Δμᵀ Cov⁻¹ Δμ / step² on the midpoints, for the features' mean μ and covariance.

    It is the Fisher information of a Gaussian whose mean moves. `seed` is unused.
    """
    if not data.changes:
        flat = np.zeros(data.shape)
        return Estimate(data.grid, tuple(np.diff(flat, axis=axis) for axis in range(flat.ndim)))
    means, covariances = _means_and_covariances(whiten(data.histogram))
    means = smoothed(means, data.grid, SHIFT_SMOOTHING)
    covariances = smoothed(covariances, data.grid, SHIFT_SMOOTHING)
    typical = covariances.mean(axis=tuple(range(len(data.grid))))
    covariances += SHIFT_RIDGE * typical + 1e-12 * np.eye(len(typical))

    surfaces = []
    for axis, nodes in enumerate(data.grid):
        slope = np.diff(means, axis=axis)[..., None] / spacing(nodes)
        on_midpoints = (np.delete(covariances, 0, axis) + np.delete(covariances, -1, axis)) / 2
        surfaces.append((slope * np.linalg.solve(on_midpoints, slope)).sum(axis=(-2, -1)))
    return Estimate(data.grid, tuple(surfaces))


def _means_and_covariances(histogram: Histogram) -> tuple[Floats, Floats]:
    """Return them at each point, shaped (*grid, features) and (*grid, features, features)."""
    values = histogram.values
    shares = histogram.shares
    means = shares @ values
    covariances = np.stack([shares @ (values * feature[:, None]) for feature in values.T], axis=1)
    covariances -= means[:, :, None] * means[:, None]
    shape = (*histogram.shape, values.shape[1])
    return means.reshape(shape), covariances.reshape(*shape, -1)


@finder()
def pca_slope(data: Measurements, seed: int) -> Estimate:
    """Return, on the midpoints, the steepness of the first principal component of the points.

    Each grid point is described by the mean of its samples' features. `seed` is unused.
    """
    means = data.histogram.shares @ data.histogram.values.astype(float)
    means -= means.mean(axis=0)
    _, directions = np.linalg.eigh(means.T @ means)
    component = (means @ directions[:, -1]).reshape(data.shape)
    component = smoothed(component, data.grid)
    slopes = [
        abs(np.diff(component, axis=axis) / (nodes[1] - nodes[0]))
        for axis, nodes in enumerate(data.grid)
    ]
    return Estimate(data.grid, tuple(slopes))


@finder()
def susceptibility(data: Measurements, seed: int) -> Estimate:
    """Return ``N(⟨m²⟩ − ⟨|m|⟩²)`` on the nodes, for the mean m of N spins.

    `symmetries` and `seed` make no difference.
    """
    variance = _moment(data, 2) - _moment(data, 1) ** 2
    surface = data.n_spins * smoothed(variance, data.grid)
    return Estimate(data.grid, (surface,) * len(data.grid))


@finder()
def binder(data: Measurements, seed: int) -> Estimate:
    """Return a table of the maxima and minima of the smoothed cumulant 1 − ⟨m⁴⟩ / 3⟨m²⟩².

    The `strength` column holds their prominence. `symmetries` and `seed` make no difference.
    """
    second = _moment(data, 2)
    fourth = _moment(data, 4)
    # Where m is always 0, take the limit of any other constant m.
    ratio = np.divide(fourth, second**2, out=np.ones_like(second), where=second > 0)
    cumulant = smoothed(1 - ratio / 3, data.grid)

    tables = []
    for axis, slices in cut(cumulant, data.grid, "Binder cumulant").items():
        for curves in (slices.curves, -slices.curves):
            peaks = curve_peaks(smooth_curves(slices.nodes), smooth_curves(curves))
            columns = {
                "axis": axis,
                "slice": peaks.curve,
                "position": peaks.position,
                "strength": peaks.prominence,
            }
            tables.append(pd.DataFrame(columns))
    return Estimate(data.grid, pd.concat(tables, ignore_index=True))


def _moment(data: Measurements, power: int) -> Floats:
    """Return the mean of ``|m|`` to a power at every node."""
    return data.mean_by_point(np.linalg.norm(data.spins.magnetisation, axis=1) ** power)
