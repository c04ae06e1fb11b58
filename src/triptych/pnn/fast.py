"""A fold's samples, laid out for a search's compiled loops."""

from typing import Any, Self

import numpy as np

from triptych import InputError
from triptych.pnn import kernels
from triptych.pnn.classifier import class_weights

#: The range of a shared σ in which every change of label is found, giving the exact error curve.
#: A class's log score is convex in 1/2σ², so between two widths it lies under its chord and over
#: its tangents. Those bounds decide a row's label over whole ranges. `kernels.label_steps` splits
#: the ranges left in doubt, and finds each change of label by Newton's method.
TRACED = (1e-3, 100.0)


class Network:
    """Stored samples. A method takes queries from `arrange`, and numbers labels by `classes`."""

    def __init__(self, rows: np.ndarray, y: np.ndarray, classes: np.ndarray, priors: Any) -> None:
        codes = np.searchsorted(classes, y)
        counts = np.bincount(codes, minlength=len(classes))
        self.seen, self.varies = np.flatnonzero(counts), (rows != rows[0]).any(axis=0)
        self.counts, self.order = counts[self.seen], np.argsort(codes, kind="stable")
        self.starts = np.r_[0, self.counts.cumsum()]
        self.patterns = kernels.as_patterns(self.arrange(rows)[self.order])
        self.weigh(classes, priors)

    def weigh(self, classes: np.ndarray, priors: Any) -> Self:
        weights = class_weights(priors, classes[self.seen], self.counts)
        # A nudge, well under the promised margin of 1e-6, gives exact ties to the first class.
        nudge = min(4 * kernels.TOLERANCE, 4e-7 / len(classes))
        self.offset = np.log(weights / self.counts) - nudge * np.arange(len(self.seen))
        return self

    def arrange(self, rows: np.ndarray) -> np.ndarray:
        """Drop the columns that were constant in training, and pad the rest with zeros."""
        out = kernels.padded(rows[:, self.varies])
        if max(out.max(), -out.min()) > 1e50:
            raise InputError("X has values beyond 1e50 once transformed. Rescale its columns.")
        return out

    def steps(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the row, the β and the label of each step that a shared σ in TRACED brings."""
        high, low = to_beta(np.array(TRACED))
        steps = kernels.label_steps(self.patterns, self.starts, self.offset, queries, low, high)
        return steps[:, 0].astype(np.int64), steps[:, 1], self.seen[steps[:, 2].astype(np.int64)]

    def labels(self, queries: np.ndarray, sigma: np.ndarray, widths: str) -> np.ndarray:
        """Return a row of labels for each row of `sigma`."""
        offsets, weights, betas = self._terms(sigma, widths)
        if widths != "feature":
            found = kernels.labels_by_class(self.patterns, self.starts, offsets, queries, betas)
        elif len(sigma) > 2 and max(abs(self.patterns).max(), abs(queries).max()) < 1e8:
            found = kernels.labels_by_feature(
                self.patterns, self.starts, self.offset, queries, weights
            )
        else:  # too few candidates to share the work, or too large for single precision
            terms = self.patterns, self.starts, self.offset, queries
            found = np.array([kernels.log_scores(*terms, w, betas[0]) for w in weights]).argmax(2)
        return self.seen[found]

    def log_loss(
        self,
        queries: np.ndarray,
        truth: np.ndarray,
        own: np.ndarray,
        refund: np.ndarray,
        sigma: np.ndarray,
        widths: str,
    ) -> np.ndarray:
        """Return the summed log-loss, followed by its gradient with respect to log σ."""
        (offset,), (weights,), (beta,) = self._terms(sigma[None], widths)
        truth, used = np.searchsorted(self.seen, truth), self.varies.sum()
        terms = (self.patterns, self.starts, offset, queries, weights, beta)
        loss, by_class, by_feature = kernels.log_loss(
            *terms, truth, own, refund, used, widths == "feature"
        )
        gradient = np.zeros(len(sigma))
        if widths == "feature":
            gradient[self.varies] = by_feature[:used]
        elif widths == "class":
            gradient[self.seen] = by_class
        else:
            gradient[0] = by_class.sum()
        return np.r_[loss, gradient]

    def _terms(self, sigma: np.ndarray, widths: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each candidate's offset by class, weight by feature and β by class."""
        offsets, used = np.tile(self.offset, (len(sigma), 1)), self.varies.sum()
        weights, betas = np.ones((len(sigma), len(self.patterns))), np.ones(offsets.shape)
        if widths == "feature":
            weights[:, :used] = to_beta(sigma[:, self.varies])
        elif widths == "class":
            offsets -= used * np.log(sigma[:, self.seen])
            betas[:] = to_beta(sigma[:, self.seen])
        else:
            betas[:] = to_beta(sigma)
        return offsets, weights, betas


def to_beta(sigma: np.ndarray) -> np.ndarray:
    """Return 1/2σ², the rate at which a kernel decays with squared distance."""
    return 0.5 / (sigma * sigma)
