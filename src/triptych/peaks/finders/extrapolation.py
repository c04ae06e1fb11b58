"""From several finite sizes to the critical point of the infinite system.

Each result is an array, with a value for each set of random curves that fit the scans.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from triptych.peaks.finders.bootstrap import BLOCKS, REPLICATES, draw_block_weights
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.finders.scan import Search
from triptych.peaks.grid import Floats

#: An order parameter's mean square must change by this factor across the largest size's scan.
LEAST_ORDERING = 5

#: Crossings of Binder's cumulant approach the critical point as L^−p, with p taken from this range.
#: At a continuous transition p is 1/ν plus the leading correction to scaling.
CROSSING_POWERS = (1.5, 3.5)

#: A crossing belongs to the peak if the largest size has this share of its height there.
UNDER_THE_PEAK = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class Limit:
    """The infinite system, and the cumulants that led to it, if any did."""

    critical: Floats
    inverse_nu: Floats
    order_parameter: str | None = None
    cumulants: pd.DataFrame | None = None


def cross_cumulants(
    searches: Sequence[Search], sides: Floats, rng: np.random.Generator
) -> Limit | None:
    """Extrapolate from where Binder's ratio ⟨m⁴⟩ / ⟨m²⟩² is the same for successive sizes.

    There, its slope grows as L^(1/ν). Return None if no order sets in at the peak.
    """
    largest = searches[-1]
    orders = [each.data.spins.order_parameters() for each in searches]
    name = _choose_order(orders, largest.data)
    is_common = np.all([(s.x[0] <= largest.x) & (largest.x <= s.x[-1]) for s in searches], axis=0)
    x = largest.x[is_common]
    if name is None or len(x) < 3:
        return None
    sizes = zip(searches, orders, strict=True)
    moments = np.array([_moments(each, order[name], x, rng) for each, order in sizes]).clip(1e-30)
    second = moments[..., 0]  # (sizes, replicates, points)
    ratios = moments[..., 1] / second**2

    # Points are taken from the disordered end to the ordered one.
    is_ordered_first = second[-1, :, 0].mean() > second[-1, :, -1].mean()
    inwards = np.s_[::-1] if is_ordered_first else np.s_[:]
    crossings = np.array([_cross(x[inwards], gap[:, inwards]) for gap in np.diff(ratios, axis=0)])
    has_crossed = np.isfinite(crossings[-2:]).all(axis=0)
    if has_crossed.mean() < 0.9:
        return None
    earlier, last = crossings[-2:, has_crossed]
    curve = largest.scan.curve["estimate"]
    if np.interp(np.median(last), largest.x, curve) < UNDER_THE_PEAK * curve.max():
        return None

    powers = rng.uniform(*CROSSING_POWERS, len(last))
    # A pair's size is the geometric mean of its two.
    critical = _extrapolate(earlier, last, (sides[-1] / sides[-3]) ** 0.5, powers)
    slopes = abs(np.gradient(ratios[:, has_crossed], x, axis=2))
    at_crossing = slopes[:, np.arange(len(last)), abs(x - last[:, None]).argmin(axis=1)]
    cumulants = pd.DataFrame(np.median(ratios, axis=1).T, columns=sides.round(2))
    return Limit(
        critical=critical,
        inverse_nu=np.polyfit(np.log(sides), np.log(at_crossing.clip(1e-30)), 1)[0],
        order_parameter=name,
        cumulants=cumulants.set_index(pd.Index(x, name="position")),
    )


def follow_peaks(
    positions: Floats, sides: Floats, inverse_nu: Floats, rng: np.random.Generator
) -> Limit:
    """Extrapolate from the peaks of the two largest sizes, which approach it as L^(−1/ν).

    On small lattices the true power may differ, so it is taken from a half to twice that.
    """
    powers = inverse_nu * 2 ** rng.uniform(-1, 1, len(inverse_nu))
    critical = _extrapolate(positions[-2], positions[-1], sides[-1] / sides[-2], powers)
    return Limit(critical=critical, inverse_nu=inverse_nu)


def _extrapolate(earlier: Floats, last: Floats, ratio: float, powers: Floats) -> Floats:
    """Return the limit of a + b L^−p from two sizes in this ratio (Richardson's method)."""
    return last + (last - earlier) / (ratio**powers - 1)


def _choose_order(orders: list[dict[str, Floats]], largest: Measurements) -> str | None:
    """Return the kind of order that changes most at the largest size, and is strong at its best."""
    orderings = {}
    for name, squares in orders[-1].items():
        means = largest.mean_by_point(squares)
        is_in_all = all(name in each for each in orders)
        if is_in_all and means.max() > LEAST_ORDERING * means.min():
            orderings[name] = np.ptp(means)
    best = max(orderings, key=lambda each: orderings[each], default=None)
    # Without order, the mean square is about 1 / spins at every setting.
    return best if best and orderings[best] > LEAST_ORDERING / largest.n_spins else None


def _moments(size: Search, squares: Floats, x: Floats, rng: np.random.Generator) -> Floats:
    """Return ⟨m²⟩ and ⟨m⁴⟩ at x, shaped (replicates, points, 2)."""
    data = size.data
    powers = np.column_stack([squares, squares**2])
    if size.reweighting:
        return size.reweighting.means(powers, x)

    # Otherwise, resample the blocks of each run, and join the runs by a monotone cubic.
    [nodes] = data.grid
    sums = np.zeros((len(nodes) * BLOCKS, 3))
    np.add.at(sums, data.blocks(BLOCKS), np.column_stack([powers, np.ones(len(powers))]))
    weights = draw_block_weights(data.lengths / size.scan.inefficiency, rng)
    totals = (weights[..., None] * sums).reshape(REPLICATES, len(nodes), BLOCKS, 3).sum(axis=2)
    second = (totals[..., 0] / totals[..., 2]).clip(1e-30)
    ratio = totals[..., 1] / totals[..., 2] / second**2
    smooth_second = np.exp(PchipInterpolator(nodes, np.log(second), axis=1)(x))
    smooth_ratio = PchipInterpolator(nodes, ratio, axis=1)(x)
    return np.dstack([smooth_second, smooth_ratio * smooth_second**2])


def _cross(x: Floats, gaps: Floats) -> Floats:
    """Return where each curve first falls through zero, after the point where they are surest."""
    start = (gaps.mean(axis=0) / gaps.std(axis=0).clip(1e-12)).argmax()
    falls = (gaps[:, start:-1] > 0) & (gaps[:, start + 1 :] <= 0)
    if not falls.size:
        return np.full(len(gaps), np.nan)
    before = start + falls.argmax(axis=1)
    above = gaps[np.arange(len(gaps)), before]
    below = gaps[np.arange(len(gaps)), before + 1]
    share = above / (above - below).clip(1e-300)
    return np.where(falls.any(axis=1), np.interp(before + share, range(len(x)), x), np.nan)
