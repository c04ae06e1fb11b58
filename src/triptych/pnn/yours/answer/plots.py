"""Figures of a network's work on a reader's table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from triptych.pnn.plots import SEARCH_COLOURS
from triptych.report import figure_text, panels
from triptych.report.style import BLUE, GREY, INK, RED

MAX_DRAWN = 200  # rows in a panel of labels
_MAX_NAMED = 30  # classes on an axis
_MAX_NUMBERED = 15  # classes of a confusion matrix whose cells show their counts
_MARKERS = "os^DvPX"  # one for each search

#: The words of the axes and legends, under the names in `FIGURE_WORDS`.
Words = Mapping[str, str]


def plot_convergence(histories: Mapping[str, np.ndarray], words: Words) -> Figure:
    """Draw each search's error by iteration, with staggered markers so that ties show."""
    figure, axis = panels(height=2.9)
    longest = max(2, *map(len, histories.values()))
    for place, (name, history) in enumerate(histories.items()):
        errors = np.pad(history, (0, longest - len(history)), mode="edge")
        stagger = (place + 0.5) / len(histories)
        marked = (np.arange(4) + stagger) * longest / 4
        axis.step(
            range(longest),
            100 * errors,
            where="post",
            color=SEARCH_COLOURS[name],
            linewidth=1.2,
            marker=_MARKERS[place],
            markevery=marked.astype(int).tolist(),
            markersize=6,
            label=name,
        )
    axis.set(xlabel=words["iteration"], ylabel=words["error"])
    _pad_errors(axis)
    axis.locator_params(axis="x", integer=True)
    figure.legend(loc="outside right upper")
    return figure


def plot_curve(
    sigmas: np.ndarray,
    errors: np.ndarray,
    ends: pd.DataFrame,
    bounds: tuple[float, float],
    words: Words,
) -> Figure:
    """Draw the error over σ, and a ring at the `sigma` and `error` of each search in `ends`."""
    figure, axis = panels(height=2.9)
    axis.axvspan(*bounds, color=GREY, alpha=0.1, linewidth=0, label=words["range"])
    axis.semilogx(sigmas, 100 * errors, color=INK, linewidth=1.1)
    for place, (name, end) in enumerate(ends.iterrows()):
        axis.plot(
            end["sigma"],
            100 * end["error"],
            "o",
            color=SEARCH_COLOURS.get(name, INK),
            markersize=4 + 2.6 * place,  # so that rings in one spot nest
            markerfacecolor="none",
            markeredgewidth=1.4,
            clip_on=False,
            label=name,
        )
    axis.set(xlabel=words["width"], ylabel=words["error"], xlim=sigmas[[0, -1]])
    _pad_errors(axis)
    axis.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right upper", labelspacing=0.2 * len(ends) + 0.2)
    return figure


def plot_labels(parts: Mapping[str, tuple[pd.Categorical, pd.Categorical]], words: Words) -> Figure:
    """Draw the true and predicted classes of each part's rows, sorted by true class."""
    first_truth, _ = next(iter(parts.values()))
    names = first_truth.categories
    panel_height = 1.4 + 0.13 * min(len(names), _MAX_NAMED)
    figure, axes = panels(len(parts), height=len(parts) * panel_height)
    for axis, (part, (truth, predicted)) in zip(axes, parts.items(), strict=True):
        _draw_labels(axis, truth.codes, predicted.codes, words)
        axis.set(title=words[part], xlabel=words["row"], ylabel=words["class"])
        axis.set_ylim(len(names) - 0.5, -0.5)
        axis.locator_params(axis="x", integer=True)
        _name_classes(axis.yaxis, names)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def plot_confusion(confusion: pd.DataFrame, words: Words) -> Figure:
    """Draw test rows by true and predicted class, shaded by their share of the true class."""
    names = confusion.index
    counts = confusion.to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)

    figure, axis = panels(height=min(6.8, 2.6 + 0.25 * len(names)))
    picture = axis.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    if len(names) <= _MAX_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            colour = _text_colour(shares[row, column])
            axis.text(column, row, count, ha="center", va="center", color=colour, size="small")

    axis.set(xlabel=words["predicted"], ylabel=words["true"])
    _name_classes(axis.yaxis, names)
    if names.str.len().max() > 2:
        _name_classes(axis.xaxis, names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        _name_classes(axis.xaxis, names)
    figure.colorbar(picture, label=words["share"], shrink=0.8)
    figure.set_layout_engine("compressed")
    return figure


def _draw_labels(axis: Axes, truth: np.ndarray, predicted: np.ndarray, words: Words) -> None:
    ranks = np.linspace(0, len(truth) - 1, min(len(truth), MAX_DRAWN)).round().astype(int)
    rows = np.argsort(truth, kind="stable")[ranks]
    truth = truth[rows]
    predicted = predicted[rows]
    x = ranks + 1
    is_right = truth == predicted
    axis.plot(x, truth, "o", color=GREY, mfc="none", mew=0.6, label=words["true"])
    axis.plot(x[is_right], predicted[is_right], ".", color=BLUE, ms=3.5, label=words["right"])
    axis.plot(x[~is_right], predicted[~is_right], "x", color=RED, ms=4, label=words["wrong"])


def _text_colour(share: float) -> str:
    """Return a colour that can be read on a cell of this shade. A zero is faint."""
    if share > 0.6:
        return "white"
    return INK if share > 0 else GREY


def _pad_errors(axis: Axes) -> None:
    """Set limits for an error in per cent that neither magnify a trifle nor go far below 0."""
    low, high = axis.get_ylim()
    top = high + 0.3
    axis.set_ylim(max(low - 0.3, -0.03 * top), top)


def _name_classes(axis: Axis, names: pd.Index, **style: Any) -> None:
    places = range(0, len(names), math.ceil(len(names) / _MAX_NAMED))
    axis.set_ticks(places, [figure_text(names[place], 22) for place in places], **style)
