"""`reassemble_pages` on real strips: on sheets, mixed, with some missing, and by the thousand."""

import resource
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from record import OUTSIDE_DATA, record, timed, true_layout

from triptych.shreds import Pieces, layout_accuracy, read_pieces, reassemble_pages
from triptych.shreds.images.shredder import lay_out

SCANS = sorted(path for path in (OUTSIDE_DATA / "shreds" / "scans").iterdir() if path.is_dir())
SHEETS = {
    "blue": (40, 90, 200),
    "green": (30, 160, 70),
    "yellow": (245, 210, 40),
    "red": (200, 40, 30),
}
SEED = 3000
LAYOUTS = 3


def truth_of(folder, prefix=""):
    return [prefix + name for name in true_layout(folder)[0]]


def right_joins(rows, truth):
    """Count the true joins that are made, once strips without ink are taken out."""
    inked = {name for row in truth for name in row}
    made = [[name for name in row if name in inked] for row in rows]
    return round(layout_accuracy(made, truth) * sum(len(row) - 1 for row in truth))


def on_sheets(number, layout):
    """Lay one page's strips on two sheets, save them as JPEG, and start again from those files."""
    folder = SCANS[number]
    colour = list(SHEETS)[number % len(SHEETS)]
    strips = read_pieces(folder).pictures
    halves = np.array_split(list(strips), 2)
    with TemporaryDirectory() as sheets:
        for k, names in enumerate(halves):
            laid = [strips[name] for name in names]
            sheet = lay_out(laid, SHEETS[colour], seed=[SEED + layout, number, k], tilt=5, trim=120)
            Image.fromarray(sheet).save(Path(sheets, f"{k}.jpg"), quality=90)
        pieces = read_pieces(sheets)
    # One strip is as wide as two, and may be parted. Its first half then stands for it.
    whole = [n for n in pieces.pictures if n not in pieces.touching[1::2]]
    name = dict(zip(whole, strips, strict=True))
    pages = reassemble_pages(pieces)
    rows = [[name.get(n) for n in row] for p in pages for row in p.layout]
    truth = truth_of(folder)
    return colour, 1, len(pages) == 1, len(truth) - 1, right_joins(rows, [truth])


def with_gaps(number):
    """Take out three strips that are not neighbours, and see what is said of each join."""
    pieces = read_pieces(SCANS[number])
    truth = truth_of(SCANS[number])
    places = 1 + 2 * np.random.default_rng([SEED, number]).permutation(len(truth) // 2 - 1)[:3]
    gone, lefts = ({truth[k - step] for k in places} for step in (0, 1))
    pages = reassemble_pages(pieces.only([n for n in pieces.pictures if n not in gone]))
    true = set(pairwise(truth))
    return len(pages), [
        (join.left in lefts, join in page.doubtful, join in page.gaps)
        for page in pages
        for join in page.joins
        if join.left in lefts or join[:2] in true
    ]


def mixed(kind, turn):
    folders = [folder for folder in SCANS if folder.name.startswith(kind)]
    read = {folder.name: read_pieces(folder) for folder in folders}
    bag = {
        f + name: np.rot90(grey, 2 * (turn and int(name) % 3 == 0))
        for f in read
        for name, grey in read[f].pictures.items()
    }
    pages = reassemble_pages(Pieces(bag, cut_out=read[folders[0].name].cut_out))
    truth = [truth_of(folder, folder.name) for folder in folders]
    joins = sum(len(t) - 1 for t in truth)
    right = right_joins([p.layout[0] for p in pages], truth)
    return {
        "Set": kind,
        "Strips": len(bag),
        "Upside down": "a third" if turn else "none",
        "Pages found": f"{len(pages)} of {len(folders)}",
        "Joins right": f"{right} of {joins} ({right / joins:.1%})",
    }


def thousand():
    """Time the ten Marques pages, each four times over."""
    with TemporaryDirectory() as bag:
        truth = []
        for folder in SCANS[5:]:
            for k in range(4):
                for file in folder.iterdir():
                    strip = Image.fromarray(np.roll(Image.open(file), 877 * k, axis=0))
                    strip.save(Path(bag, f"{folder.name}{k}{file.name}"), quality=95)
                truth.append(truth_of(folder, f"{folder.name}{k}"))
        pieces, (reading,) = timed(lambda: read_pieces(bag), 1)
        pages, (solving,) = timed(lambda: reassemble_pages(pieces), 1)
    right = right_joins([page.layout[0] for page in pages], truth)
    return {
        "Strips": len(pieces),
        "Pages found": f"{len(pages)} of {len(truth)}",
        "Joins right": f"{right / sum(len(row) - 1 for row in truth):.1%}",
        "Seconds to read": round(reading),
        "Seconds to reassemble": round(solving),
        "Peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        bags = list(pool.map(mixed, ["marques", "marques", "isri", "isri"], [False, True] * 2))
        sheets = list(pool.map(on_sheets, *np.indices((len(SCANS), LAYOUTS)).reshape(2, -1)))
        counts, judged = zip(*pool.map(with_gaps, range(len(SCANS))), strict=True)
    by_colour = {
        c: np.sum([r[1:] for r in sheets if c in (r[0], "all")], 0) for c in [*SHEETS, "all"]
    }
    by_layout = np.reshape([r[3:] for r in sheets], (len(SCANS), LAYOUTS, 2)).sum(axis=0)
    shares = by_layout[:, 1] / by_layout[:, 0]
    is_gap, marked, drawn = np.transpose([join for page in judged for join in page])
    record(
        "From a bag of strips to its pages",
        f"""The {len(SCANS)} real pages of the section above, with the default settings. For the
        sheets, each page's strips were laid on two pictures of one colour, tilted by up to 5°, with
        up to 120 pixels off either end, and saved as JPEG. Each page was laid out {LAYOUTS} times.
        The thousand strips are the ten Marques
        pages four times over, rolled each time by a further quarter of their length.
        The method's settings were chosen while looking at these same pages, though with other
        seeds for the sheets and the gaps, so the accuracies are optimistic. Paixão and others (CVPR
        2020) report 97.7% on all 505 ISRI strips mixed, a harder task than our five pages.""",
        {
            "Pages mixed in one bag.": bags,
            f"Strips on coloured sheets; by layout, {min(shares):.1%} to {max(shares):.1%}.": [
                {
                    "Sheet": colour,
                    "Returned as one page": f"{whole} of {count}",
                    "Joins right": f"{right} of {joins} ({right / joins:.1%})",
                }
                for colour, (count, whole, joins, right) in by_colour.items()
            ],
            f"Three strips missing from each page; {counts.count(1)} still came back as one.": [
                {
                    "Joins": name,
                    "Number": int(which.sum()),
                    "Marked as doubtful": f"{marked[which].mean():.0%}",
                    "Drawn as a gap": f"{drawn[which].mean():.0%}",
                }
                for name, which in (("Across a gap", is_gap), ("True", ~is_gap))
            ],
            "A thousand strips of 85 × 3,510 pixels, from their files.": [thousand()],
        },
    )
