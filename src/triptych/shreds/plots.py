"""The figures of Part III."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.markers import CARETDOWN
from matplotlib.ticker import MaxNLocator

from triptych.report import figure_text, panels
from triptych.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from triptych.shreds.strips import Array, Strips

#: Each ordering method keeps its colour throughout Part III.
COLOURS = {
    "Greedy": BLUE,
    "2-opt": PURPLE,
    "Annealing": ORANGE,
    "Exact": GREEN,
    "Chains": RED,
    "Perfect": GREY,
}

#: Strips are named under a picture only while the names fit.
_MOST_LABELS = 30


def plot_joins(
    strips: Strips, orders: Mapping[str, Sequence[int]], *, mark: bool = True, by_id: bool = False
) -> Figure:
    """Draw the strips side by side in each titled order, with wrong joins marked if `mark`.

    A strip is shaded from its left edge's values to its right edge's, so a true join is seamless.
    It is labelled with its true position, unless that is unknown or `by_id` is set.
    """
    places = None if by_id else strips.positions
    names = strips.ids if places is None else tuple(map(str, places))
    figure, axes = panels(len(orders), height=0.3 + 1.45 * len(orders), squeeze=False)
    for ax, (title, order) in zip(axes[:, 0], orders.items(), strict=True):
        _draw_strips(ax, strips, order, names)
        ax.set_title(title, pad=11 if mark else 6)
        if mark and strips.positions is not None:
            _mark_wrong_joins(ax, order, strips.truth)
    if len(strips) <= _MOST_LABELS:
        axes[-1, 0].set_xlabel("Strip id" if places is None else "True position")
    return figure


def _mark_wrong_joins(ax: Axes, order: Sequence[int], truth: Sequence[int]) -> None:
    true = set(pairwise(truth))
    wrong = [x + 0.5 for x, join in enumerate(pairwise(order)) if join not in true]
    top = ax.get_xaxis_transform()
    ax.vlines(wrong, 0, 1, transform=top, color=RED, linewidth=2.5)
    for x in wrong:
        ax.plot(x, 1, marker=CARETDOWN, transform=top, color=RED, clip_on=False)


def _draw_strips(ax: Axes, strips: Strips, order: Sequence[int], names: Sequence[str]) -> None:
    left = strips.left[list(order)].T[..., None]  # (height, strip, 1)
    right = strips.right[list(order)].T[..., None]
    weight = np.linspace(0, 1, 16)  # of the right edge, in each column across a strip
    picture = ((1 - weight) * left + weight * right).reshape(len(left), -1)
    extent = (-0.5, len(order) - 0.5, len(left) + 0.5, 0.5)
    ax.imshow(picture, cmap="gray", aspect="auto", interpolation="nearest", extent=extent)
    ax.set(xticks=[], yticks=sorted({1, len(left)}), ylabel="Height")
    if len(order) <= _MOST_LABELS:
        labels = [figure_text(names[strip], 12) for strip in order]
        rotation = 90 if max(map(len, labels)) > 3 else 0
        ax.set_xticks(range(len(order)), labels, rotation=rotation)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def plot_similarity(similarity: Array, order: Sequence[int], title: str) -> Figure:
    """Draw a similarity matrix as it is, and with its rows and columns in a titled order."""
    figure, axes = panels(1, 2, height=3.4, sharey=True)
    matrix = np.ma.masked_array(similarity, np.eye(len(similarity), dtype=bool))
    views = {"Shuffled": matrix, title: matrix[np.ix_(order, order)]}
    for ax, (name, view) in zip(axes, views.items(), strict=True):
        image = ax.imshow(view, vmin=-1, vmax=1, cmap="RdBu", interpolation="nearest")
        ax.set(title=name, xlabel="Strip j, on the right")
        ax.locator_params(integer=True)
    axes[0].set_ylabel("Strip i, on the left")
    figure.colorbar(image, label="Cosine similarity", shrink=0.8)
    return figure


def plot_pairs(scores: Mapping[str, tuple[Array, Array]]) -> Figure:
    """Draw, in a titled panel each, how the scores of true and of false pairs are spread."""
    figure, axes = panels(1, len(scores), height=2.7, sharey=True, squeeze=False)
    bins = np.linspace(-1, 1, 41)
    for ax, (title, (true, false)) in zip(axes[0], scores.items(), strict=True):
        for values, colour, label in ((false, GREY, "False pairs"), (true, BLUE, "True pairs")):
            ax.hist(values.clip(-1, 1), bins, color=colour, alpha=0.7, label=label)
        ax.set(title=title, xlabel="Cosine similarity", xticks=np.linspace(-1, 1, 5))
    axes[0, 0].set_ylabel("Pairs")
    axes[0, 0].legend(loc="upper left")
    return figure


def plot_means(ax: Axes, trials: pd.DataFrame, colours: Mapping[str, str] = COLOURS) -> None:
    """Draw each column's mean against the index, with bars of two standard errors."""
    groups = trials.groupby(level=0)
    means = groups.mean()
    bars = 2 * groups.sem()
    # Series stand a little apart, so that one's bars do not hide another's.
    shifts = 0.008 * np.ptp(means.index) * (np.arange(means.shape[1]) - (means.shape[1] - 1) / 2)
    for name, shift in zip(means, shifts, strict=True):
        style = {"color": colours[name], "label": name}
        if name == "Perfect":  # a yardstick, which a method may lie on
            ax.plot(means[name], linewidth=6, alpha=0.35, zorder=1, **style)
        else:
            ax.errorbar(means.index + shift, means[name], bars[name], fmt="o-", ms=3, **style)


def as_percent(axis: Axis) -> None:
    """Label an axis of shares in per cent."""
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")


def plot_band(ax: Axes, x: Sequence[float], samples: Array, label: str, colour: str) -> None:
    """Draw the mean of each row of `samples`, in a band from its 10th to its 90th percentile."""
    low, high = np.quantile(samples, [0.1, 0.9], axis=1)
    ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    ax.plot(x, np.mean(samples, axis=1), "o-", color=colour, label=label, markersize=3.5)
