"""Show that the tolerances are tight: each fault, planted in a copy of src/, must fail `verify`.

Run `python tests/planted_faults.py [STUDY]...`. A fault counts as caught only if a claim drifts,
not if the chapter crashes, and each chapter must first pass without one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from triptych import ROOT

#: What is wrong, the chapter that must notice, the file, and its right and wrong text.
FAULTS = [
    ("a wrong margin", "peaks/threshold", "peaks/truth.py", "MARGIN = 6 / 64", "MARGIN = 5 / 64"),
    (
        "a lower bar for weak peaks",
        "peaks/metric",
        "peaks/truth.py",
        "maxima.prominence >= threshold / 2",
        "maxima.prominence >= threshold / 3",
    ),
    (
        "one diagonal coupled twice",
        "peaks/ising",
        "peaks/lattice.py",
        "[(1, 1), (1, -1)]",
        "[(1, 1), (1, 1)]",
    ),
    (
        "a classifier that is told the wrong midpoint, in ClassiFIM",
        "peaks/methods",
        "peaks/finders/networks.py",
        "(places[own] + places[other]) / 2",
        "(places[own] + places[other]) / 2.1",
    ),
    (
        "ten times the penalty on mixing, in the learnt metric",
        "pnn/widths",
        "pnn/metric.py",
        "PENALTY = 1.0, 3.0",
        "PENALTY = 1.0, 30.0",
    ),
    (
        "a wrong kernel width",
        "pnn/network",
        "pnn/classifier.py",
        "0.5 / sigma**2",
        "1 / sigma**2",
    ),
    (
        "a width one per cent out in the fast path",
        "pnn/slime-mould",
        "pnn/search_network.py",
        "return 0.5 / (sigma * sigma)",
        "return 0.49 / (sigma * sigma)",
    ),
    (
        "too many agents redrawn",
        "pnn/slime-mould",
        "pnn/optimisers.py",
        "REDRAW = 0.03",
        "REDRAW = 0.05",
    ),
    (
        "a transposed matrix in greedy's choice of a start",
        "shreds/robustness",
        "shreds/ordering.py",
        "scores.max(axis=0).argmin()",
        "scores.max(axis=1).argmin()",
    ),
    (
        "a wrong gain in the local search",
        "shreds/optimisation",
        "shreds/ordering.py",
        "+ (turned - turned[:, None]),",
        "+ (turned - turned[:, None]) - 0.5,",
    ),
    (
        "a cheaper slip between two edges",
        "shreds/yours",
        "shreds/images/tuned.py",
        "SLIP = 0.4",
        "SLIP = 0.1",
    ),
]


def verify(copy, chapter):
    """Return whether the chapter passes on the copy's code, and the claims that drift."""
    done = subprocess.run(
        [Path(sys.executable).with_name("triptych"), "verify", chapter],
        env=os.environ | {"PYTHONPATH": str(copy / "src"), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    drifts = [line.strip() for line in done.stdout.splitlines() if " is stated as " in line]
    return done.returncode == 0, drifts


def main(studies):
    faults = [fault for fault in FAULTS if not studies or fault[1].split("/")[0] in studies]
    missed = 0
    with TemporaryDirectory() as temporary:
        copy = Path(temporary)
        for folder in ("src", "notebooks", "data"):
            shutil.copytree(ROOT / folder, copy / folder)
        shutil.copy(ROOT / "_toc.yml", copy)
        for chapter in dict.fromkeys(fault[1] for fault in faults):
            if not verify(copy, chapter)[0]:
                sys.exit(f"{chapter} fails with no fault planted.")
        for what, chapter, file, right, wrong in faults:
            path = copy / "src" / "triptych" / file
            source = path.read_text("utf-8")
            path.write_text(source.replace(right, wrong), "utf-8")
            passes, drifts = verify(copy, chapter)
            shutil.copy2(ROOT / "src" / "triptych" / file, path)
            caught = bool(drifts) and not passes
            missed += not caught
            print(f"{'caught' if caught else 'MISSED'}: {what}, in {chapter}", flush=True)
            if drifts:
                print(f"  {len(drifts)} claims drift. {drifts[0]}", flush=True)
    print(f"{len(faults) - missed} of {len(faults)} faults were caught.")
    sys.exit(bool(missed or not faults))


if __name__ == "__main__":
    main(sys.argv[1:])
