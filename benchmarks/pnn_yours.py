"""Time and peak memory of `triptych run pnn/yours` as a table grows. Needs Linux or macOS."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from record import record

from triptych.pnn import TunedPNNClassifier

NUMBERS = 19


def write_table(path, rows):
    rng = np.random.default_rng(0)
    centres = rng.normal(scale=0.5, size=(3, NUMBERS))
    y = rng.integers(3, size=rows)
    X = np.where(rng.random((rows, NUMBERS)) < 0.02, np.nan, rng.normal(centres[y]).round(4))
    table = pd.DataFrame(X).add_prefix("x").assign(site=rng.choice(list("abcde"), rows), label=y)
    table.to_csv(path, index_label="id")


def measure(rows):
    with TemporaryDirectory() as folder:
        write_table(Path(folder, "t.csv"), rows)
        options = ["-p", "table", "t.csv", "-p", "predict", "t.csv", "--out", "r"]
        command = [Path(sys.executable).with_name("triptych"), "run", "pnn/yours", *options]
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
        claims = json.loads(Path(folder, "r", "results.json").read_text("utf-8"))["claims"]
    megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return {
        "Rows": f"{rows:,}",
        "Rows used": f"{claims['n_train'] + claims['n_test']:,}",
        "Whole run, s": f"{seconds:.0f}",
        "Processor time, s": f"{usage.ru_utime + usage.ru_stime:.0f}",
        "Peak memory, MB": f"{usage.ru_maxrss / megabyte:.0f}",
        "Accuracy": f"{claims['accuracy']:.1%}",
    }


if __name__ == "__main__":
    TunedPNNClassifier().fit([[0], [1], [7], [8]], list("aabb")).predict([[2]])  # compiles
    record(
        "Classifying a reader's table",
        f"""One `triptych run pnn/yours` for each size, after compilation, from reading the file to
        the finished page. The table has an identifier, {NUMBERS} columns of numbers with gaps, one
        of text and three classes, and is given as `predict` too. Peak memory is that of the largest
        process.""",
        {"Default settings": [measure(rows) for rows in (1_000, 10_000, 100_000)]},
        peers=["numba"],
    )
