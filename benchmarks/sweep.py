"""A sweep with one job and with two, beside the loop over papermill that it replaces.

Needs Linux.
"""

import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from record import record, spread, timed

from triptych.runner.catalogue import chapter_path

CHAPTER = "shreds/matching"
SEEDS = range(6)
REPEATS = 3
BIN = Path(sys.executable).parent


def call(program, *arguments):
    subprocess.run([BIN / program, *map(str, arguments)], check=True, capture_output=True)


with TemporaryDirectory() as temporary:
    out = Path(temporary, "sweep")

    def sweep(jobs, *, afresh=True):
        if afresh:
            shutil.rmtree(out, ignore_errors=True)
        seeds = ",".join(map(str, SEEDS))
        call("triptych", "sweep", CHAPTER, "--vary", "seed", seeds, "--jobs", jobs, "--out", out)

    def papermill():
        for seed in SEEDS:
            call("papermill", chapter_path(CHAPTER), out / "out.ipynb", "-p", "seed", seed)

    # First, so that the peak memory is the sweep's. This also fills numba's cache.
    many = ["--vary", "seed", f"1..{10 * len(SEEDS)}", "--jobs", 2, "--out", out]
    _, [many_seconds] = timed(lambda: call("triptych", "sweep", CHAPTER, *many), 1)
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    ways = {
        "One job": lambda: sweep(1),
        "Two jobs": lambda: sweep(2),
        "The same command again": lambda: sweep(2, afresh=False),
        "A loop over papermill": papermill,
    }
    seconds = {name: [] for name in ways}
    for _ in range(REPEATS):
        for name, way in ways.items():
            _, [once] = timed(way, 1)
            seconds[name].append(once)

rows = [
    {
        "Way": name,
        "Seconds": spread(times),
        "Speed against one job": spread(
            [one / this for one, this in zip(seconds["One job"], times, strict=True)]
        ),
    }
    for name, times in seconds.items()
]
record(
    "Sweeps",
    f"""`{CHAPTER}` for {len(SEEDS)} seeds, each run on one thread, timed from the command to its
    table and plot. A sweep also goes through papermill, but draws no figure. Median and range of
    {REPEATS} repeats, taken in turn.""",
    {
        "Time for the whole sweep.": rows,
        "Ten times as many runs, once, with two jobs.": [
            {"Runs": 10 * len(SEEDS), "Seconds": round(many_seconds), "Largest process, MB": memory}
        ],
    },
    peers=["papermill"],
)
