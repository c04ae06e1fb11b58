"""Time and memory at the limits: `python benchmarks/shred_scale.py OLD_PYTHON`.

`OLD_PYTHON` is the interpreter of an install of version 1.1.0, which is timed on the same strips.
"""

import argparse
import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps
from real_pages import FOLDERS, set_of
from record import record, true_layout

from triptych.shreds.images.shredder import shred, typeset
from triptych.shreds.yours.read.pictures import MAX_PIXELS
from triptych.shreds.yours.read.sizes import MAX_PIECES

#: What a fresh process runs on a folder, once a small page has made it compile.
MEASURE = """
import json, resource, sys, time
import triptych
from triptych.shreds import read_pieces, reassemble, reassemble_pages
from triptych.shreds.images.shredder import shred, typeset

reassemble(shred(typeset("english", seed=0, width=600, height=600), 3, 6, seed=0).pieces)
start = time.perf_counter()
pieces = read_pieces(sys.argv[1])
read = time.perf_counter()
pages = reassemble_pages(pieces)
print(json.dumps({
    "version": triptych.__version__,
    "pieces": len(pieces),
    "reading": read - start,
    "solving": time.perf_counter() - read,
    "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    "layouts": [page.layout for page in pages],
    "sources": getattr(pieces, "sources", {}),
}))
"""
#: Copies of a sheet are stretched by these factors, so that their print and contours differ.
STRETCHES = [1, 1.05, 1.1, 1.15]


def measure(python, folder):
    run = subprocess.run([python, "-c", MEASURE, folder], stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout)


def row_of(result, n_pages, joins, skip_unlisted=False):
    listed = {name for join in joins for name in join}
    made = {
        join
        for layout in result["layouts"]
        for row in layout
        for join in pairwise(name for name in row if name in listed or not skip_unlisted)
    }
    return {
        "Version": result["version"],
        "Pieces": result["pieces"],
        "Pages found": f"{len(result['layouts'])} of {n_pages}",
        "Joins right": f"{len(made & joins) / len(joins):.1%}",
        "Seconds to read": round(result["reading"]),
        "Seconds to reassemble": round(result["solving"]),
        "Peak memory, MB": result["memory"],
    }


def marques_strips(old_python, copies):
    """Time both versions on copies of the Marques pages, each rolled by a further quarter."""
    folders = [folder for page, folder in FOLDERS.items() if set_of(page) == "S-Marques"]
    joins = set()
    with TemporaryDirectory() as bag:
        for folder, copy in product(folders, range(copies)):
            prefix = f"{folder.name}{copy}"
            for file in folder.iterdir():
                strip = Image.fromarray(np.roll(Image.open(file), 877 * copy, axis=0))
                strip.save(Path(bag, prefix + file.name), quality=95)
            joins |= set(pairwise(prefix + name for name in true_layout(folder)[0]))
        results = [measure(python, bag) for python in (old_python, sys.executable)]
    seconds = [result["reading"] + result["solving"] for result in results]
    return [
        row_of(result, copies * len(folders), joins, skip_unlisted=True)
        | {"Times as fast": round(seconds[0] / own, 1)}
        for result, own in zip(results, seconds, strict=True)
    ]


def cdip_sheets(most_strips):
    """Time mirrored and stretched copies of the S-CDIP sheets, as many as the limits admit."""
    folders = [folder for page, folder in FOLDERS.items() if set_of(page) == "S-CDIP"]
    with TemporaryDirectory() as bag:
        copies = []
        n_strips = 0
        n_pixels = 0
        for stretch, mirrored, folder in product(STRETCHES, (False, True), folders):
            n_strips += len(true_places(folder)) + 2  # The truth omits a join or so.
            n_pixels += sum(np.prod(Image.open(file).size) for file in folder.iterdir())
            if n_strips <= most_strips and n_pixels <= MAX_PIXELS:
                copies.append((folder, stretch, mirrored, Path(bag, str(len(copies)))))
        with ThreadPoolExecutor() as pool:
            places = [
                join for joins in pool.map(copy_page, *zip(*copies, strict=True)) for join in joins
            ]
        result = measure(sys.executable, bag)

    def strip_at(sheet, x):
        on_sheet = {name: at for name, (file, at, _) in result["sources"].items() if file == sheet}
        return min(on_sheet, key=lambda name: abs(on_sheet[name] - x))

    joins = {(strip_at(*left), strip_at(*right)) for left, right in places}
    n_sheets = len({file for file, _, _ in result["sources"].values()})
    return {"Sheets": n_sheets} | row_of(result, len(copies), joins)


def true_places(folder):
    with folder.with_suffix(".truth.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [[(left, float(x)), (right, float(right_x))] for left, x, right, right_x in rows]


def copy_page(folder, stretch, mirrored, prefix):
    """Save a page's sheets changed, and return its joins as pairs of (file, x)."""
    widths = {}
    for file in folder.iterdir():
        sheet = Image.open(file)
        widths[file.name] = sheet.width
        sheet = sheet.resize(sheet.size, box=(0, 0, sheet.width, sheet.height / stretch))
        sheet = ImageOps.mirror(sheet) if mirrored else sheet
        sheet.save(f"{prefix}-{file.name}", quality=92)
    return [
        [
            (f"{prefix.name}-{file}", widths[file] - x if mirrored else x)
            for file, x in (join[::-1] if mirrored else join)
        ]
        for join in true_places(folder)
    ]


def grid(rows, columns):
    page = typeset("english", seed=1, width=72 * columns, height=180 * rows)
    cut = shred(page, rows, columns, seed=1)
    with TemporaryDirectory() as folder:
        for name, grey in cut.pieces.pictures.items():
            Image.fromarray(grey).save(Path(folder) / f"{name}.png")
        result = measure(sys.executable, folder)
    return row_of(result, 1, {join for row in cut.layout for join in pairwise(row)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old_python", type=Path)
    old_python = parser.parse_args().old_python
    record(
        "Reassembly at its limits",
        """One run of each, from the files, in a process of its own. We hold too few real pages, so
        the bags are of copies. The thousand strips are the ten pages of S-Marques four times over,
        rolled each time by a further quarter of their length. The sheets are those of our sixteen
        pages of S-CDIP, mirrored and stretched. Copies of a page resemble one another more than
        real pages do, so these accuracies are only a guide. The cross-cut pages are typeset, and
        repeat our sample text, so some of their edges are identical.""",
        {
            "Strips of 85 × 3,510 pixels, a file for each.": marques_strips(old_python, copies=4),
            "Strips on sheets of 8.5 megapixels.": [cdip_sheets(MAX_PIECES)],
            "One cross-cut page, in pieces of 72 × 180 pixels.": [grid(20, 25), grid(50, 50)],
        },
    )
