"""Choose, by a quick look, the joins in a large bag that are worth scoring in full."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from triptych.shreds.images import tuned
from triptych.shreds.images.prepare import Ink
from triptych.shreds.images.rows import twins
from triptych.shreds.images.signals import SAMPLES, Signals, correlate_edges, thinned

#: The look goes this many columns in from an edge, and ignores changes over more samples than this.
DEPTH = 4
BLUR = 12


def likeliest(
    ink: Ink, by_contour: np.ndarray, possible: NDArray[np.bool_], max_offset: int
) -> NDArray[np.bool_]:
    """Return each edge's best few joins, by the contour and by the ink beside the cut."""
    step = max(1, round(ink.shape[1] / SAMPLES))
    rights = _profiles(ink[:, :, -DEPTH:], step)
    lefts = _profiles(ink[:, :, :DEPTH], step)
    cosines, _ = correlate_edges(rights, lefts, max_offset // step)
    merit = np.where(possible, cosines + by_contour / tuned.SURE_MATCH, -1)
    best = np.argsort(-merit, axis=1, kind="stable")[:, : tuned.SHORTLIST]
    listed = np.zeros_like(possible)
    np.put_along_axis(listed, best, values=True, axis=1)
    twin = twins(len(ink))
    return listed | listed[np.ix_(twin, twin)].T  # A left edge is its twin's right edge.


def _profiles(edges: Ink, step: int) -> Signals:
    """Return the ink down some edges, less its mean nearby."""
    profiles = np.sqrt(thinned(edges.reshape(*edges.shape[:2], -1).mean(axis=2), step))
    return profiles - ndimage.gaussian_filter1d(profiles, BLUR)
