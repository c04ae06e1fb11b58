"""Time `peak_rmse` from 64 × 64 to 1,024 × 1,024, beside a plain scipy loop over the slices."""

import statistics

import numpy as np
from record import record, spread, timed
from scipy.signal import find_peaks

from triptych.peaks import peak_rmse

PROMINENCE = 2.0
MARGIN = 6 / 64
REPEATS = 7


def problem(n):
    """Return a truth of two ridges on midpoints, a noisy prediction on nodes, and the nodes."""

    def ridges(lam0, lam1):
        a, b = np.meshgrid(lam0, lam1, indexing="ij")
        distances = a - 0.153 - 0.41 * b, a - 0.52 - 0.61 * b**2
        return 1 + sum(10 * np.exp(-((d / 0.04) ** 2)) for d in distances)

    lam = np.arange(n) / n
    mid = (lam[1:] + lam[:-1]) / 2
    noise = np.random.default_rng(0).normal(0, 1, (2, n, n))
    return (ridges(mid, lam), ridges(lam, mid)), tuple(ridges(lam, lam) + noise), lam


def smooth(y):
    kernels = (
        np.exp(-1.0704931847361283 * np.arange(-2.5, 3) ** 2),
        np.exp(-(np.arange(-2, 3) ** 2)),
    )
    out = np.empty(2 * len(y) + 5)
    for start, kernel in enumerate(kernels):
        out[start::2] = (np.convolve(y, kernel) / np.convolve(np.ones(len(y)), kernel))[1:-1]
    return out


def scipy_loop(truth, prediction, lam):
    """Return PeakRMSE as a reader might write it: no checks, no tables and no gap filling."""
    mid = (lam[1:] + lam[:-1]) / 2
    fine = smooth(lam)
    errors = []
    for true, predicted in ((truth[0].T, prediction[0].T), (truth[1], prediction[1])):
        pad = [true.mean()]
        found = [find_peaks(np.concatenate([pad, y, pad]), prominence=PROMINENCE / 2) for y in true]
        xs = [mid[index - 1] for index, _ in found]
        for s, x in enumerate(xs):
            inside = (x > lam[0] + MARGIN) & (x < lam[-1] - MARGIN)
            inner = x[inside & (found[s][1]["prominences"] >= PROMINENCE)]
            beside = np.concatenate(xs[max(s - 1, 0) : s + 2])
            budget = len(x)
            for end in lam[[0, -1]]:
                budget += (abs(beside - end) <= MARGIN / 2).any() and (abs(x - end) > MARGIN).all()
            if inner.size:
                index, peaks = find_peaks(smooth(predicted[s]), prominence=0)
                best = index[np.argsort(peaks["prominences"])[-budget:]]
                guesses = np.concatenate([fine[best], lam[[0, -1]]])
                errors.extend(abs(inner[:, None] - guesses).min(axis=1))
    return np.sqrt(np.mean(np.square(errors)))


def measure(n):
    truth, prediction, lam = problem(n)
    ours, seconds = timed(
        lambda: peak_rmse(truth, prediction, (lam, lam), prominence=PROMINENCE).value, REPEATS
    )
    _, choosing = timed(lambda: peak_rmse(truth, prediction, (lam, lam)), REPEATS)
    theirs, peer = timed(lambda: scipy_loop(truth, prediction, lam), REPEATS)
    assert abs(ours - theirs) < 1e-9, (ours, theirs)
    return {
        "Grid": f"{n:,} × {n:,}",
        "Triptych, ms": spread(seconds, 1000),
        "Per point, µs": f"{1e6 * statistics.median(seconds) / n**2:.2f}",
        "Choosing the prominence too, ms": spread(choosing, 1000),
        "scipy loop, ms": spread(peer, 1000),
        "Loop's time over ours": f"{statistics.median(peer) / statistics.median(seconds):.2f}",
    }


if __name__ == "__main__":
    record(
        "Scoring with PeakRMSE",
        f"""Two ridges, predicted with noise and scored along both axes with smoothing: the median
        and range of {REPEATS} runs. The peer is a plain loop that calls scipy's `find_peaks` on
        each slice, and gives the same score to 1e-9. It returns that number alone, where
        `peak_rmse` also checks its input and tabulates every peak and guess.""",
        {"Time against grid size": [measure(n) for n in (64, 128, 256, 512, 1024)]},
    )
