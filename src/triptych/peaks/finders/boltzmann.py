"""Fit p(s | λ) = Ω(s) exp(θ(λ) s) / Z(λ) to histograms of one statistic s, taken along a scan.

This is multiple-histogram reweighting (Ferrenberg and Swendsen), which statisticians call a
density-ratio model. For a thermal scan s is the energy, Ω the density of states, and θ is −1/T. We
do not assume that θ: it is a cubic, fitted by maximum likelihood together with each Z.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import softmax

from triptych.peaks.grid import Floats, midpoints

#: The powers in θ. A cubic lets the rate θ′ have a peak or a dip of its own, so that a peak of the
#: Fisher information must be shown by the data, and does not follow from the model.
POWERS = np.array([1, 2, 3])

NEWTON_STEPS = 40


@dataclass(frozen=True, kw_only=True)
class Axis:
    """Maps a scan to v, from −1 to 1, so that λ or 1/λ is a straight line in v, in any units."""

    first: float
    last: float
    bend: float

    def terms(self, x: Floats) -> Floats:
        """Return the powers of v, shaped (points, powers)."""
        u = self._even(x)
        return ((u + self.bend) / (1 + self.bend * u))[:, None] ** POWERS

    def slopes(self, x: Floats) -> Floats:
        """Return the derivative of each of `terms`."""
        dv_du = (1 - self.bend**2) / (1 + self.bend * self._even(x)) ** 2
        dv_dx = 2 * dv_du / (self.last - self.first)
        return POWERS * self.terms(x)[:, :1] ** (POWERS - 1) * dv_dx[:, None]

    def _even(self, x: Floats) -> Floats:
        return 2 * (x - self.first) / (self.last - self.first) - 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    """The model, with the histograms that it was fitted to."""

    nodes: Floats
    axis: Axis
    values: Floats  # the statistic in each bin
    counts: Floats  # the independent samples in each, (bins, nodes)
    coefficients: Floats  # of the powers in θ
    offsets: Floats  # at each node, the log of its samples over its Z

    @property
    def theta(self) -> Floats:
        return self.axis.terms(self.nodes) @ self.coefficients

    @property
    def shares(self) -> Floats:
        """The chance that a sample in each bin came from each node, (bins, nodes)."""
        return softmax(self._logits, axis=1)

    @property
    def overlap(self) -> float:
        """At the worst step, the samples that could be from either side, as a share of a run."""
        before = self.shares.cumsum(axis=1)[:, :-1]
        in_doubt = 4 * self.counts.sum(axis=1) @ (before * (1 - before))
        lengths = self.counts.sum(axis=0)
        return float((in_doubt / np.minimum(lengths[:-1], lengths[1:])).min())

    @property
    def departure(self) -> float:
        """θ's Schwarzian derivative over 6, which is zero only for (aλ + b) / (cλ + d)."""
        linear, square, cube = self.coefficients
        return float(cube / linear - (square / linear) ** 2)

    def misfit(self) -> Floats:
        """Return each node's sum of the statistic, less the model's."""
        return self.values @ self._residuals(self.shares)

    def weights(self, x: Floats) -> Floats:
        """Return the probability of each bin at any settings x, shaped (points, bins)."""
        log_density = np.log(self.counts.sum(axis=1) + 1e-300) - _log_sum_exp(self._logits)
        theta = self.axis.terms(x) @ self.coefficients
        return softmax(np.outer(theta, self.values) + log_density, axis=1)

    def fisher_information(self, x: Floats) -> Floats:
        """Return θ′² Var(s)."""
        weights = self.weights(x)
        variance = weights @ self.values**2 - (weights @ self.values) ** 2
        return (self.axis.slopes(x) @ self.coefficients) ** 2 * variance.clip(0)

    def refit(self, values: Floats, counts: Floats) -> "Family":
        """Return the most likely model of other histograms, by Newton's method from this one."""
        family = replace(self, values=values, counts=counts)
        for _ in range(NEWTON_STEPS):
            step, gain = family._newton_step()
            if gain < 0.5:  # so near the top that a full step is safe, and enough
                return family._moved(step)
            now = family._log_likelihood()
            trials = (family._moved(step / 2**halvings) for halvings in range(20))
            family = next((each for each in trials if each._log_likelihood() > now), family)
        return family

    @property
    def _logits(self) -> Floats:
        return np.outer(self.values, self.theta) + self.offsets

    def _log_likelihood(self) -> float:
        logits = self._logits
        return float((self.counts * (logits - _log_sum_exp(logits)[:, None])).sum())

    def _residuals(self, shares: Floats) -> Floats:
        return self.counts - self.counts.sum(axis=1, keepdims=True) * shares

    def _newton_step(self) -> tuple[Floats, float]:
        """Return the step in the offsets and then the coefficients, and twice its likely gain."""
        shares = self.shares
        terms = self.axis.terms(self.nodes)
        in_bin = self.counts.sum(axis=1)
        residuals = self._residuals(shares)
        gradient = np.concatenate([residuals.sum(axis=0), self.values @ residuals @ terms])

        def covariance(weights: Floats) -> Floats:
            """Sum, over the bins, the covariance of which node a sample came from."""
            return np.diag(weights @ shares) - (shares.T * weights) @ shares

        mixed = covariance(in_bin * self.values) @ terms
        of_terms = terms.T @ covariance(in_bin * self.values**2) @ terms
        information = np.block([[covariance(in_bin), mixed], [mixed.T, of_terms]])
        # A constant may be added to every offset, so the matrix is singular without a ridge.
        ridge = np.diag(1e-9 * information.diagonal() + 1e-9)
        step = np.linalg.solve(information + ridge, gradient)
        return step, float(step @ gradient)

    def _moved(self, step: Floats) -> "Family":
        of_offsets, of_coefficients = np.split(step, [len(self.nodes)])
        return replace(
            self,
            offsets=self.offsets + of_offsets,
            coefficients=self.coefficients + of_coefficients,
        )


def fit_family(nodes: Floats, values: Floats, counts: Floats) -> Family:
    """Return the most likely model, starting from d⟨s⟩ = Var(s) dθ and d log Z = ⟨s⟩ dθ."""
    lengths = counts.sum(axis=0)
    means = values @ counts / lengths
    variances = (values**2 @ counts / lengths - means**2).clip(1e-12)
    axis, scale = _choose_axis(nodes, np.diff(means), midpoints(variances))
    theta = scale * axis.terms(nodes)[:, 0]
    start = Family(
        nodes=nodes,
        axis=axis,
        values=values,
        counts=counts,
        coefficients=np.where(POWERS == 1, scale, 0.0),
        offsets=np.log(lengths) - cumulative_trapezoid(means, theta, initial=0),
    )
    return start.refit(values, counts)


def _choose_axis(nodes: Floats, shifts: Floats, variances: Floats) -> tuple[Axis, float]:
    """Return the axis in which θ is nearest to a straight line, and that line's slope."""
    candidates = []
    for bend in np.tanh(np.linspace(-2, 2, 81)):
        axis = Axis(first=nodes[0], last=nodes[-1], bend=bend)
        steps = np.diff(axis.terms(nodes)[:, 0])
        slope = (shifts @ steps) / (variances @ steps**2)
        explained = slope * (shifts @ steps)  # by weighted least squares
        candidates.append((explained, axis, slope))
    _, axis, slope = max(candidates, key=lambda candidate: candidate[0])
    return axis, float(slope)


def _log_sum_exp(logits: Floats) -> Floats:
    """Return SciPy's `logsumexp` of each row, without its overhead, which would rule here."""
    greatest = logits.max(axis=1)
    return greatest + np.log(np.exp(logits - greatest[:, None]).sum(axis=1))
