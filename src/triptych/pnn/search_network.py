"""A fold's stored rows, laid out for a search's compiled loops."""

from typing import Any, Self

import numpy as np

from triptych import InputError
from triptych.pnn import kernels
from triptych.pnn.classifier import LARGEST, class_weights

#: The range of a shared σ in which `kernels.label_steps` finds every change of label, and so gives
#: the exact error curve.
TRACED = (1e-3, 100.0)

_LARGEST_IN_SINGLE = 1e8  # beyond this, a weighted square could overflow single precision
_FEWEST_FOR_PRODUCT = 3  # candidates that make it worth sharing one matrix product


class Network:
    """The PNN that a search asks about many widths. PNNClassifier is the one that predicts.

    Its methods take queries from `arrange`, and give a label as its place in `classes`.

    Attributes
    ----------
    seen, counts
        The places in `classes` of the classes that have rows, and how many rows each has.
    varies
        Which columns are not constant. The others are ignored.
    order
        The rows' numbers, in the order in which they are stored.
    patterns, starts, offset
        As `kernels` describes them, for the classes in `seen`.
    """

    def __init__(self, rows: np.ndarray, y: np.ndarray, classes: np.ndarray, priors: Any) -> None:
        codes = np.searchsorted(classes, y)
        counts = np.bincount(codes, minlength=len(classes))
        self.seen = np.flatnonzero(counts)
        self.counts = counts[self.seen]
        self.varies = (rows != rows[0]).any(axis=0)
        self.order = np.argsort(codes, kind="stable")
        self.starts = np.r_[0, self.counts.cumsum()]
        self.patterns = kernels.as_patterns(self.arrange(rows)[self.order])
        self.weigh(classes, priors)

    def weigh(self, classes: np.ndarray, priors: Any) -> Self:
        """Set the classes' priors."""
        weights = class_weights(priors, classes[self.seen], self.counts)
        # A nudge, well under the promised margin of 1e-6, gives exact ties to the first class.
        nudge = min(4 * kernels.TOLERANCE, 4e-7 / len(classes))
        self.offset = np.log(weights / self.counts) - nudge * np.arange(len(self.seen))
        return self

    def arrange(self, rows: np.ndarray) -> np.ndarray:
        """Drop the columns that were constant in training, and pad the rest with zeros."""
        arranged = kernels.padded(rows[:, self.varies])
        if _largest_size(arranged) > LARGEST:
            raise InputError("X has values beyond 1e50 once transformed. Rescale its columns.")
        return arranged

    def steps(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the row, the β and the label of each step that a shared σ in TRACED brings."""
        high, low = to_beta(np.array(TRACED))  # β falls as σ rises
        steps = kernels.label_steps(self.patterns, self.starts, self.offset, queries, low, high)
        rows, betas, labels = steps.T
        return rows.astype(np.int64), betas, self.seen[labels.astype(np.int64)]

    def labels(self, queries: np.ndarray, sigma: np.ndarray, widths: str) -> np.ndarray:
        """Return a row of labels for each candidate, which is a row of `sigma`."""
        offsets, weights, betas = self._kernel_terms(sigma, widths)
        stored = self.patterns, self.starts
        if widths != "feature":
            found = kernels.labels_by_class(*stored, offsets, queries, None, betas)
        elif len(sigma) >= _FEWEST_FOR_PRODUCT and self._fits_single_precision(queries):
            found = kernels.labels_by_feature(*stored, self.offset, queries, weights)
        else:
            # One candidate at a time, in double precision. They differ only in their weights.
            found = np.vstack(
                [
                    kernels.labels_by_class(*stored, offsets[:1], queries, candidate, betas[:1])
                    for candidate in weights
                ]
            )
        return self.seen[found]

    def log_loss(
        self,
        queries: np.ndarray,
        truth: np.ndarray,
        left_out: np.ndarray,
        correction: np.ndarray,
        sigma: np.ndarray,
        widths: str,
    ) -> np.ndarray:
        """Return one candidate's summed log-loss, followed by its gradient with respect to log σ.

        `kernels.log_loss` describes `left_out` and `correction`.
        """
        offsets, weights, betas = self._kernel_terms(sigma[None], widths)
        n_features = self.varies.sum()
        loss, by_class, by_feature = kernels.log_loss(
            patterns=self.patterns,
            starts=self.starts,
            offset=offsets[0],
            queries=queries,
            weights=weights[0],
            beta=betas[0],
            truth=np.searchsorted(self.seen, truth),
            left_out=left_out,
            correction=correction,
            n_features=n_features,
            per_feature=widths == "feature",
        )
        gradient = np.zeros(len(sigma))
        if widths == "feature":
            gradient[self.varies] = by_feature[:n_features]
        elif widths == "class":
            gradient[self.seen] = by_class
        else:
            gradient[0] = by_class.sum()
        return np.r_[loss, gradient]

    def _kernel_terms(
        self, sigma: np.ndarray, widths: str
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each candidate's offset by class, weight by feature and β by class."""
        n_candidates = len(sigma)
        n_features = self.varies.sum()
        offsets = np.tile(self.offset, (n_candidates, 1))
        weights = np.ones((n_candidates, len(self.patterns)))
        betas = np.ones(offsets.shape)
        if widths == "feature":
            weights[:, :n_features] = to_beta(sigma[:, self.varies])
        elif widths == "class":
            offsets -= n_features * np.log(sigma[:, self.seen])  # a density is normalised by σ^−d
            betas[:] = to_beta(sigma[:, self.seen])
        else:
            betas[:] = to_beta(sigma)
        return offsets, weights, betas

    def _fits_single_precision(self, queries: np.ndarray) -> bool:
        return max(_largest_size(self.patterns), _largest_size(queries)) < _LARGEST_IN_SINGLE


def to_beta(sigma: np.ndarray) -> np.ndarray:
    """Return 1/2σ², the rate at which a kernel decays with squared distance."""
    return 0.5 / (sigma * sigma)


def _largest_size(values: np.ndarray) -> float:
    return max(values.max(), -values.min())
