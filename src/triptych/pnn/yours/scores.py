"""Scores on held-out rows, with 95% intervals that allow for related rows."""

import numpy as np
from scipy import stats

_Z = stats.norm.ppf(0.975)


def wilson(share: float, count: float) -> tuple[float, float]:
    """Return Wilson's (1927) interval for a share of `count` independent trials."""
    spread = _Z * np.sqrt(count * share * (1 - share) + _Z**2 / 4)
    low, high = (count * share + _Z**2 / 2 + np.array([-spread, spread])) / (count + _Z**2)
    return max(0.0, low), min(1.0, high)


def held_out_scores(
    truth: np.ndarray, predicted: np.ndarray, units: np.ndarray
) -> dict[str, float]:
    """Return accuracy and macro-F1, each with its interval. Rows of one unit may be related.

    Leaving out each unit in turn gives a score's variance, and so the number of independent rows
    that the test is worth. For the accuracy of unrelated rows, that is their number.
    """
    units = _numbered(units)
    count = units.max() + 1
    right, named = np.zeros((2, count + 1, max(truth.max(), predicted.max()) + 1))
    np.add.at(right, (units, truth), 2 * (truth == predicted))
    np.add.at(named, (np.r_[units, units], np.r_[truth, predicted]), 1)
    # A row for the test without each unit; the last leaves nothing out.
    right, named = right.sum(axis=0) - right, named.sum(axis=0) - named
    scores = {
        "accuracy": right.sum(axis=1) / named.sum(axis=1).clip(1),
        "f1": (right / named.clip(1)).sum(axis=1) / (named > 0).sum(axis=1).clip(1),
    }
    few_units = (_Z / stats.t.ppf(0.975, count - 1)) ** 2 if count < len(units) else 1
    found: dict[str, float] = {}
    for name, values in scores.items():
        score, variance = values[-1], values[:-1].var() * (count - 1) ** 2 / count
        worth = few_units * score * (1 - score) / variance if variance > 1e-18 else count
        low, high = wilson(score, np.clip(worth, 1, len(units)))
        found |= {name: score, f"{name}_low": low, f"{name}_high": high}
    return found


def half_interval(gains: np.ndarray, units: np.ndarray) -> float:
    """Return the difference in accuracy that chance could make, from each row's −1, 0 or 1."""
    units = _numbered(units)
    count = units.max() + 1
    by_rows = _Z * np.sqrt(np.abs(gains).sum())  # McNemar's test
    if count == len(units):
        return by_rows / len(units)
    variance = (np.bincount(units, gains - gains.mean()) ** 2).sum() * count / (count - 1)
    return max(by_rows, stats.t.ppf(0.975, count - 1) * np.sqrt(variance)) / len(units)


def beats_chance(truth: np.ndarray, predicted: np.ndarray, units: np.ndarray) -> bool:
    """Say whether shuffled labels would agree as well with the predictions under 1% of the time.

    The rows of one unit and class are shuffled as one, since they may be right or wrong together.
    """
    classes = max(truth.max(), predicted.max()) + 1
    pairs, cluster = np.unique(units * classes + truth, return_inverse=True)
    votes = np.zeros((len(pairs), classes))
    np.add.at(votes, (cluster, predicted), 1)
    # Naming the commonest answer for a large cluster earns nothing.
    votes -= votes.sum(axis=1, keepdims=True) * votes.sum(axis=0) / len(truth)
    rng, places, labels = np.random.default_rng(0), np.arange(len(pairs)), pairs % classes
    shuffled = np.array([votes[places, rng.permutation(labels)].sum() for _ in range(2000)])
    return bool((shuffled >= votes[places, labels].sum() - 1e-9).mean() < 0.01)


def _numbered(units: np.ndarray) -> np.ndarray:
    """Number units from 0. One unit shows no spread, so its rows must stand in for units."""
    numbers = np.unique(units, return_inverse=True)[1]
    return numbers if numbers.any() else np.arange(len(units))
