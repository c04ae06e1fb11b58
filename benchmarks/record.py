"""What every benchmark shares: timing, and the JSON record that the book's page shows."""

import csv
import json
import os
import platform
import re
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import date
from importlib import metadata
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from triptych.cores import ONE_THREAD, count_cores
from triptych.runner.catalogue import versions

#: Other people's data, which may not be redistributed.
OUTSIDE_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def true_layout(folder):
    """Return the rows of names in the answer that lies beside a folder of outside pieces."""
    with folder.with_suffix(".truth.csv").open(encoding="utf-8") as file:
        return list(csv.reader(file))


@contextmanager
def one_thread_each():
    """Yield a pool with a process on each core, for work that is not timed."""
    cores = count_cores()
    with (
        patch.dict(os.environ, ONE_THREAD),
        ProcessPoolExecutor(cores, get_context("spawn")) as pool,
    ):
        yield pool


def timed(function, repeats=5):
    """Return the function's result, and the seconds that each of `repeats` calls took."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return result, seconds


def spread(values, scale=1):
    """Return 'median (least–greatest)' to three significant figures."""
    figures = (scale * f(values) for f in (statistics.median, min, max))
    return "{:,g} ({:,g}–{:,g})".format(*(float(f"{x:.3g}") for x in figures))


def record(title, method, tables, peers=(), plot=None):
    """Write `results/<script>.json`. `tables` maps captions to rows, each a dict of cells.

    A `plot` has a `caption`, the axes' names `x` and `y`, and `lines` of points (x, share).
    """
    script = Path(sys.argv[0])
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text("utf-8"))
    entry = {
        "title": title,
        "method": " ".join(method.split()),
        "tables": tables,
        "command": f"python benchmarks/{script.name}",
        "date": date.today().isoformat(),
        "machine": f"{count_cores()} cores of {model[1] if model else platform.processor()}",
        "versions": versions() | {peer: metadata.version(peer) for peer in peers},
    }
    if plot:
        entry["plot"] = plot
    text = json.dumps(entry, indent=1, ensure_ascii=False)
    (Path(__file__).parent / "results" / f"{script.stem}.json").write_text(text + "\n", "utf-8")
    print(text)
