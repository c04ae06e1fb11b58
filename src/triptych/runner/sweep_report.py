"""What a sweep leaves for its reader: a table of its runs, and a plot of their claims."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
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
#: The most claims that are plotted, unless the reader names them.
PANELS = 6

_MOST_NAMED_LINES = 12  # in the legend
_PALETTE_SIZE = 7  # more lines than this take their colours from a colour map
_MANY_LEVELS = 40  # this many get small markers, and never a logarithmic axis
_LOG_RATIO = 100  # of the greatest level to the least, from which the axis is logarithmic
_DODGE = 0.4  # the width over which the lines' points are spread at a level that is no number


def results_table(sweep: Sweep) -> pd.DataFrame:
    """Return a row for each run: its name, status and reason, its parameters, and its claims."""
    known = parameters(catalogue.read(catalogue.chapter_path(sweep.chapter)))
    rows = []
    for run, job in sweep.jobs.items():
        row: dict[str, Any] = {"run": run, "status": "not run", "error": None}
        for name in [*sweep.varied, *known]:
            value = job.settings.shown.get(name, known[name].default)
            row[name] = as_argument(value) if isinstance(value, bool | list) else value
        claims = sweep.claims(run)
        if claims is not None:
            row["status"] = "ok"
            row.update(_claim_columns(claims, taken=row))
        elif error := sweep.failures.get(run):
            row["status"] = "failed"
            row["error"] = str(error)
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def _claim_columns(claims: Mapping[str, Any], taken: Mapping[str, Any]) -> dict[str, Any]:
    """Return a run's claims by column, with a prefix on each whose name is `taken`."""
    columns = {}
    for name, value in claims.items():
        column = f"claim.{name}" if name in taken else name
        columns[sys.intern(column)] = value  # so that thousands of runs share one copy of a name
    return columns


def write_report(sweep: Sweep, wanted: Sequence[str] = ()) -> None:
    """Write the table, and plot the `wanted` claims, or else the first and those that moved."""
    table = results_table(sweep)
    content = csv_bytes(table)
    table_path = sweep.folder / TABLE
    try:
        if table_path.exists() and table_path.read_bytes() != content:
            _set_aside(sweep.folder)
        table_path.write_bytes(content)
        if claims := _claims_to_plot(sweep, table, wanted):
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
    """Move the table and the plots into a new folder: earlier/1, earlier/2, and so on."""
    number = 1
    while (folder / "earlier" / str(number)).exists():
        number += 1
    earlier = folder / "earlier" / str(number)
    earlier.mkdir(parents=True)
    for name in (TABLE, *PLOTS):
        if (folder / name).exists():
            (folder / name).rename(earlier / name)


def _claims_to_plot(sweep: Sweep, table: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    book = catalogue.read(catalogue.chapter_path(sweep.chapter))
    settings = parameters(book)
    numeric = [name for name in table if name not in settings and _has_numbers(table[name])]
    if not numeric:
        return []
    if wanted:
        for name in wanted:
            if name not in numeric:
                raise unknown("numeric claim", name, numeric)
        return list(wanted)

    timings = {name for name, claim in catalogue.claims(book).items() if claim.machine_dependent}
    first, *others = numeric
    results = [name for name in others if name not in timings and not name.endswith("sd")]
    return [first, *_moved_claims(table, results, sweep.varied)][:PANELS]


def _has_numbers(column: pd.Series) -> bool:
    return any(type(value) in (int, float) for value in column.dropna())  # a bool is no number


def _moved_claims(table: pd.DataFrame, claims: Sequence[str], varied: Sequence[str]) -> list[str]:
    """Return the claims that differ between runs, other than those that echo a parameter."""
    # A claim that only the seed moves says nothing about the other parameters.
    has_seed_and_more = "seed" in varied and len(varied) > 1
    comparable_runs = table.groupby("seed" if has_seed_and_more else "status")
    return [
        claim
        for claim in claims
        if comparable_runs[claim].nunique().max() > 1
        and not any(table[claim].equals(table[parameter]) for parameter in varied)
    ]


@dataclass(frozen=True, kw_only=True)
class _XAxis:
    """The parameter that a plot's claims are drawn against."""

    parameter: str
    levels: list[Any]  # its values, in the sweep's order

    @property
    def is_numeric(self) -> bool:
        return not any(isinstance(level, str) for level in self.levels)

    def positions(self, runs: pd.DataFrame) -> pd.Series:
        """Return where each run stands: at its level if that is a number, and else in order."""
        places = self.levels if self.is_numeric else range(len(self.levels))
        return runs[self.parameter].map(dict(zip(self.levels, places, strict=True)))

    def mark(self, axes: Axes) -> None:
        """Give a panel this axis's label, scale and ticks."""
        levels = self.levels
        axes.set_xlabel(self.parameter)
        if not self.is_numeric:
            labels = [figure_text(level, 24) for level in levels]
            axes.set_xticks(
                range(len(levels)), labels, rotation=30, ha="right", rotation_mode="anchor"
            )
            axes.set_xlim(-0.5, len(levels) - 0.5)
            return
        spans_decades = min(levels) > 0 and max(levels) / min(levels) >= _LOG_RATIO
        if spans_decades and len(levels) < _MANY_LEVELS:
            axes.set_xscale("log")
        elif all(isinstance(level, int) for level in levels):
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))


def plot_claims(runs: pd.DataFrame, varied: Sequence[str], claims: Sequence[str]) -> Figure:
    """Draw each claim against the first varied parameter, with a line for each of the others.

    Runs that differ only in `seed` are drawn as their mean and standard deviation.
    """
    runs = runs.assign(**{name: runs[name].fillna("none") for name in varied})
    first, *others = [name for name in varied if name != "seed"] or ["seed"]
    x_axis = _XAxis(parameter=first, levels=list(dict.fromkeys(runs[first])))
    lines = _lines(runs, others)

    use_style()
    n_columns = _count_columns(len(claims))
    n_rows = math.ceil(len(claims) / n_columns)
    figure, grid = panels(n_rows, n_columns, height=1.2 + 2.2 * n_rows, squeeze=False)
    for axes in grid.flat[len(claims) :]:
        axes.remove()
    for axes, claim in zip(grid.flat, claims, strict=False):
        _draw_lines(axes, lines, claim, x_axis)
        axes.set_title(figure_text(claim, 90 // n_columns))
        x_axis.mark(axes)

    if others:
        handles = grid.flat[0].containers
        step = math.ceil(len(handles) / _MOST_NAMED_LINES)
        legend_columns = 3 if len(others) == 1 else 2
        figure.legend(handles=handles[::step], loc="outside lower center", ncols=legend_columns)
    if "seed" in varied and first != "seed":
        n_seeds = runs.groupby([first, *others]).size()
        figure.suptitle(_seeds_title(n_seeds.min(), n_seeds.max()), fontsize="medium")
    return figure


def _lines(runs: pd.DataFrame, others: list[str]) -> list[tuple[str, pd.DataFrame]]:
    """Return a label and the runs for each combination of the `others` parameters."""
    if not others:
        return [("", runs)]
    lines = []
    for values, line_runs in runs.groupby(others, sort=False):
        settings = [f"{name} {value}" for name, value in zip(others, values, strict=True)]
        lines.append((figure_text(", ".join(settings), 50), line_runs))
    return lines


def _count_columns(n_panels: int) -> int:
    if n_panels == 4:
        return 2
    return min(n_panels, 3)


def _draw_lines(
    axes: Axes, lines: list[tuple[str, pd.DataFrame]], claim: str, x_axis: _XAxis
) -> None:
    n_lines = len(lines)
    is_continuous = x_axis.is_numeric and x_axis.parameter != "seed"
    for index, (label, runs) in enumerate(lines):
        values = pd.to_numeric(runs[claim], errors="coerce")
        points = values.groupby(x_axis.positions(runs)).agg(["mean", "std"])
        shift = 0 if x_axis.is_numeric else _DODGE * ((index + 0.5) / n_lines - 0.5)
        colour = f"C{index}" if n_lines <= _PALETTE_SIZE else colormaps["viridis"](index / n_lines)
        axes.errorbar(
            points.index + shift,
            points["mean"],
            points["std"].fillna(0),
            marker="o",
            markersize=4 if len(x_axis.levels) < _MANY_LEVELS else 1.5,
            linestyle="-" if is_continuous else "",
            elinewidth=1,
            color=colour,
            label=label,
        )


def _seeds_title(fewest: int, most: int) -> str:
    number = str(most) if fewest == most else f"{fewest} to {most}"
    return f"Mean and standard deviation over {number} seeds"
