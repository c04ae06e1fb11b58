"""Choosing among widths that the cross-validated error cannot tell apart.

The error is a staircase, and often flat over a wide range. A search stops anywhere on the lowest
step, so its width depends on its seed, and is often too narrow to give sound probabilities.
"""

from dataclasses import dataclass

import numpy as np

from triptych.pnn.objective import CrossValidatedError
from triptych.pnn.searches import Bounds, Tuning, rule_of_thumb

_POINTS = 400  # widths that are compared
_ROUND_OFF = 1e-12


@dataclass(frozen=True, kw_only=True)
class Width:
    """A shared width, its error, and the least and greatest of the widths that are as good."""

    sigma: float
    error: float
    equally_good: Bounds


def settle_ties(objective: CrossValidatedError, tuning: Tuning, bounds: Bounds) -> Width:
    """Return the width nearest to the natural one, of those as good as the one that was found.

    For a plain network the natural width is Silverman's, and as good means an equal error.
    A learnt metric was fitted to give good probabilities at a width of 1. That is strong evidence,
    so the error may then be higher by one standard error, as in the usual rule for pruning trees.
    """
    n_rows, n_features = objective.shape
    if objective.members:
        natural = 1.0
        smoothed_error = (tuning.error * n_rows + 1) / (n_rows + 2)  # which is never zero
        allowance = np.sqrt(smoothed_error * (1 - smoothed_error) / n_rows)
    else:
        natural = rule_of_thumb(n_rows, n_features)
        allowance = 0.0

    low = min(bounds[0], tuning.bounds[0])
    high = max(bounds[1], tuning.bounds[1])
    sigmas = np.r_[np.geomspace(low, high, _POINTS), np.clip(natural, low, high), tuning.sigma]
    errors = objective(sigmas)
    good = np.flatnonzero(abs(errors - errors[-1]) <= allowance + _ROUND_OFF)
    nearest = good[abs(np.log(sigmas[good] / natural)).argmin()]
    return Width(
        sigma=float(sigmas[nearest]),
        error=float(errors[nearest]),
        equally_good=(float(sigmas[good].min()), float(sigmas[good].max())),
    )
