"""What a sweep leaves for its reader: a table of its runs, and a plot of their claims."""

import math
import sys
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from triptych import InputError
from triptych.errors import unknown
from triptych.report import figure_text, panels, use_style
from triptych.report.outputs import csv_bytes, figure_bytes
from triptych.runner import catalogue
from triptych.runner.parameters import as_argument, parameters
from triptych.runner.sweep import Sweep

TABLE = "results.csv"
PLOTS = ("sweep.png", "sweep.pdf")
PANELS = 6
_NAMED_LINES = 12


def results_table(sweep: Sweep) -> pd.DataFrame:
    """Return a row for each run: its name, status and reason, its parameters, and its claims."""
    known = parameters(catalogue.read(catalogue.chapter_path(sweep.chapter)))
    rows = []
    for run, job in sweep.jobs.items():
        row: dict[str, Any] = {"run": run, "status": "not run", "error": None}
        for name in [*sweep.varied, *known]:
            value = job.settings.shown.get(name, known[name].default)
            row[name] = as_argument(value) if isinstance(value, bool | list) else value
        if (claims := sweep.claims(run)) is not None:
            row["status"] = "ok"
            row |= {sys.intern(f"claim.{k}" if k in row else k): v for k, v in claims.items()}
        elif error := sweep.failures.get(run):
            row |= {"status": "failed", "error": str(error)}
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def write_report(sweep: Sweep, wanted: Sequence[str] = ()) -> None:
    """Write the table, and plot the `wanted` claims, or else the first and those that moved."""
    table = results_table(sweep)
    content = csv_bytes(table)
    try:
        if (sweep.folder / TABLE).exists() and (sweep.folder / TABLE).read_bytes() != content:
            _set_aside(sweep.folder)
        (sweep.folder / TABLE).write_bytes(content)
        if claims := _plotted(sweep, table, wanted):
            figure = plot_claims(table[table.status == "ok"], sweep.varied, claims)
            for name in PLOTS:
                (sweep.folder / name).write_bytes(figure_bytes(figure, name))
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or sweep.folder}: {error.strerror}. Free some space, or"
            " close any program that has the file open, and repeat the command. No stored run is"
            " lost."
        ) from None


def _set_aside(folder: Path) -> None:
    earlier = next(path for n in count(1) if not (path := folder / "earlier" / str(n)).exists())
    earlier.mkdir(parents=True)
    for path in filter(Path.exists, (folder / name for name in (TABLE, *PLOTS))):
        path.rename(earlier / path.name)


def _plotted(sweep: Sweep, table: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    book = catalogue.read(catalogue.chapter_path(sweep.chapter))
    settings = parameters(book)
    numbers = [
        name
        for name in table
        if name not in settings and {type(x) for x in table[name].dropna()} & {int, float}
    ]
    for name in (name for name in wanted if numbers and name not in numbers):
        raise unknown("numeric claim", name, numbers)
    timings = {name for name, claim in catalogue.claims(book).items() if claim.machine_dependent}
    # A claim that only the seed moves says nothing about the other parameters.
    by_seed = table.groupby("seed" if "seed" in sweep.varied and sweep.varied[1:] else "status")
    moved = [
        name
        for name in numbers
        if name not in timings
        and not name.endswith("sd")
        and by_seed[name].nunique().max() > 1
        and not any(table[name].equals(table[varied]) for varied in sweep.varied)
    ]
    chosen = wanted if wanted and numbers else list(dict.fromkeys(numbers[:1] + moved))[:PANELS]
    return list(chosen)


def plot_claims(runs: pd.DataFrame, varied: Sequence[str], claims: Sequence[str]) -> Figure:
    """Draw each claim against the first varied parameter, with a line for each of the others.

    Runs that differ only in `seed` are drawn as their mean and standard deviation.
    """
    x, *others = [name for name in varied if name != "seed"] or ["seed"]
    runs = runs.assign(**{name: runs[name].fillna("none") for name in varied})
    levels = list(dict.fromkeys(runs[x]))
    is_number = not any(isinstance(level, str) for level in levels)
    place = {level: level if is_number else i for i, level in enumerate(levels)}
    lines = list(runs.groupby(others, sort=False)) if others else [((), runs)]

    use_style()
    columns = 1 if len(claims) == 1 else 2 if len(claims) in (2, 4) else 3
    rows = math.ceil(len(claims) / columns)
    figure, grid = panels(rows, columns, height=1.2 + 2.2 * rows, squeeze=False)
    for axes in grid.flat[len(claims) :]:
        axes.remove()
    for axes, claim in zip(grid.flat, claims, strict=False):
        for i, (key, line) in enumerate(lines):
            numbers = pd.to_numeric(line[claim], errors="coerce")
            points = numbers.groupby(line[x].map(place)).agg(["mean", "std"])
            dodge = 0 if is_number else 0.4 * ((i + 0.5) / len(lines) - 0.5)
            axes.errorbar(
                points.index + dodge,
                points["mean"],
                points["std"].fillna(0),
                marker="o",
                markersize=4 if len(levels) < 40 else 1.5,
                linestyle="-" if is_number and x != "seed" else "",
                elinewidth=1,
                color=f"C{i}" if len(lines) <= 7 else colormaps["viridis"](i / len(lines)),
                label=_label(dict(zip(others, key, strict=True))),
            )
        axes.set(title=figure_text(claim, 90 // columns), xlabel=x)
        _mark_levels(axes, levels, is_number)
    if others:
        handles = grid.flat[0].containers
        named = handles[:: math.ceil(len(handles) / _NAMED_LINES)]
        figure.legend(handles=named, loc="outside lower center", ncols=3 if len(others) == 1 else 2)
    if "seed" in varied and x != "seed":
        seeds = runs.groupby([x, *others]).size()
        number = " to ".join(map(str, dict.fromkeys([seeds.min(), seeds.max()])))
        figure.suptitle(f"Mean and standard deviation over {number} seeds", fontsize="medium")
    return figure


def _label(values: Mapping[str, Any]) -> str:
    return figure_text(", ".join(f"{name} {value}" for name, value in values.items()), 50)


def _mark_levels(axes: Any, levels: Sequence[Any], is_number: bool) -> None:
    if not is_number:
        labels = [figure_text(level, 24) for level in levels]
        axes.set_xticks(range(len(levels)), labels, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, len(levels) - 0.5)
    elif min(levels) > 0 and max(levels) / min(levels) >= 100 and len(levels) < 40:
        axes.set_xscale("log")
    elif all(isinstance(level, int) for level in levels):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
