"""Write bearings.csv.gz: features of simulated vibration from a motor's ball bearing.

A pit on a ring or a ball is struck at a rate that the geometry fixes, and every blow makes the
housing ring. The constants are round, plausible values, and none was fitted to any measurement
or to any classifier's score.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from triptych import DATA

RATE = 12_000  # samples a second
LENGTH = 1024  # samples in one window
BALLS = 9
RATIO = 0.2  # of a ball's diameter to that of the circle of balls
RESONANCE = 3000  # of the housing, in hertz
DAMPING = 0.05  # of the housing, as a share of critical damping
SLIP = 0.01  # standard deviation of the time between blows, as a share of it
SPEEDS = (30.0, 29.6, 29.2, 28.8)  # turns a second; the motor slows as its load grows
LOADS = (1.0, 1.1, 1.2, 1.3)  # and the blows grow harder
SIZES = {"small": 4, "medium": 8, "large": 16}  # a blow, in standard deviations of the noise
WINDOWS = 30  # for each condition and load

CAGE = (1 - RATIO) / 2
#: For each place: blows per turn, and how often per turn the pit passes through the loaded side.
FAULTS = {
    "outer": (BALLS * CAGE, 0.0),
    "inner": (BALLS * (1 - CAGE), 1.0),
    "ball": ((1 - RATIO**2) / RATIO, CAGE),  # a spinning ball strikes both rings
}


def signal(place, size, speed, rng, length=LENGTH):
    """Return one window: noise, the shaft's own hum, and the ringing from any pit."""
    t = np.arange(length) / RATE
    noise = rng.standard_normal(length)
    hum = 0.5 * np.sin(2 * np.pi * (speed * t + rng.random()))
    x = noise + hum
    if place is None:
        return x
    blows, passes = (speed * per_turn for per_turn in FAULTS[place])
    gaps = rng.normal(1, SLIP, int(blows * t[-1]) + 4)
    times = (gaps.cumsum() - 2 - rng.random()) / blows
    # A fixed pit sits under the load. A moving one is struck hard there, and softly opposite.
    angle = 2 * np.pi * (passes * times + rng.random()) if passes else 0
    force = size * (0.6 + 0.4 * np.cos(angle)) * rng.lognormal(0, 0.1, len(times))
    phase = 2 * np.pi * RESONANCE * np.maximum(t[:, None] - times, 0)
    return x + (np.exp(-DAMPING * phase) * np.sin(phase)) @ force


def features(x):
    """Return the usual summaries of a window's size, shape and spectrum."""
    rms = np.sqrt(np.mean(x**2))
    peak = np.abs(x).max()
    level = np.abs(x).mean()
    power = np.abs(np.fft.rfft(x)) ** 2
    hertz = np.fft.rfftfreq(len(x), 1 / RATE)
    centroid = np.average(hertz, weights=power)
    return {
        "std": x.std(),
        "rms": rms,
        "peak": peak,
        "p2p": np.ptp(x),
        "skew": stats.skew(x),
        "kurtosis": stats.kurtosis(x),
        "crest": peak / rms,
        "shape": rms / level,
        "impulse": peak / level,
        "f_centroid": centroid,
        "f_spread": np.sqrt(np.average((hertz - centroid) ** 2, weights=power)),
    }


def table(seed=0):
    """Return a row for each window of a healthy bearing, and of three pits in three places."""
    rng = np.random.default_rng(seed)
    conditions = {"healthy": (None, 0)}
    for place, (name, size) in product(FAULTS, SIZES.items()):
        conditions[f"{place} {name}"] = (place, size)

    rows = []
    for label, (place, size) in conditions.items():
        for speed, load in zip(SPEEDS, LOADS, strict=True):
            for _ in range(WINDOWS):
                window = signal(place, size * load, speed, rng)
                rows.append({**features(window), "label": label})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    table().to_csv(
        DATA / "bearings.csv.gz",
        index=False,
        float_format="%.6g",
        lineterminator="\n",
        compression={"method": "gzip", "mtime": 0},
    )
