"""What the three chapters on edge values all show and say about a reader's strips."""

import pandas as pd

from triptych.report import counted, listed, save, show_figure, state, within
from triptych.shreds.plots import plot_joins
from triptych.shreds.yours.analyse import Ordering
from triptych.shreds.yours.read import FeatureFile

exact = within(1e-9)


def state_preparation(file: FeatureFile, noise: float) -> None:
    """Say what `FeatureFile.prepared` did, and what `noise` is in the file's own units."""
    text = (
        "This run is on the {strips} strips of {file}, with {edge_values} on each edge. The cosine"
        " needs the typical value to be zero, so the median, {median:.4g}, was subtracted."
        " The strips were shuffled, so that the file's order breaks no ties.\n\n"
        "Noise and damage are on the scale of the book's pages, on which 1 stands for {unit:.3g} in"
        " your file's units."
    )
    if noise:
        text += " Noise {noise} is thus {own_noise:.3g} in those units."
    state(
        text,
        strips=len(file.strips),
        file=file.name,
        edge_values=counted(file.strips.left.shape[1], "value"),
        median=exact(file.median),
        unit=exact(file.unit),
        noise=noise,
        own_noise=exact(noise * file.unit),
    )


def save_order(ordering: Ordering) -> None:
    """Save an order of the strips as `order.csv`."""
    table = pd.DataFrame({"id": ordering.ids, "similarity_to_next": [*ordering.cosines, None]})
    about = "The strips' ids in the order found with no added noise, and each join's cosine."
    save("order.csv", table, about)


def show_order(ordering: Ordering) -> None:
    """Show a reader's strips in the order found, as the chief figure."""
    caption = (
        "Your strips with no added noise, each shaded from its left edge's values to its right"
        " edge's. No join has a lower cosine than that from {weakest_left} to {weakest_right},"
        " {weakest_join:.2f}."
    )
    if ordering.accuracy is not None:
        caption += " Any wrong join is red."
    title = f"Your strips, ordered by {ordering.method}"
    weakest = ordering.cosines.argmin()
    show_figure(
        "your-order",
        plot_joins(ordering.strips, {title: ordering.order}, by_id=True),
        caption,
        alt="Your strips side by side in the order found.",
        chief=True,
        weakest_left=ordering.ids[weakest],
        weakest_right=ordering.ids[weakest + 1],
        weakest_join=exact(ordering.cosines[weakest]),
    )


def state_order(file: FeatureFile, ordering: Ordering) -> None:
    """State the order found for a file's strips, with any bad news first."""
    found = "On the {strips} strips of {file}, as they are, {method} gives the order {order}."
    if ordering.accuracy is None:
        score = "The file has no true positions, so the accuracy is unknown."
    else:
        score = "That gets **{clean_accuracy:.1%}** of the joins right."
    test = _word_test(ordering)
    if ordering.beats_chance:
        text = f"{found} {score} {test}"
    else:
        text = f"**No order was found that beats chance.** {test} {found} {score}"
    state(
        text,
        beats_chance=ordering.beats_chance,
        p_value=exact(ordering.p_value),
        strips=len(ordering.strips),
        file=file.name,
        method=ordering.method,
        order=listed(ordering.ids, most=30),
        clean_accuracy=exact(ordering.accuracy),
    )
    _state_weak_edges(ordering)
    _state_reading(file)


def _word_test(ordering: Ordering) -> str:
    """Return the template that gives the outcome of the test against chance."""
    fewest = ordering.fewest_strips
    if len(ordering.strips) < fewest:
        return f"Fewer than {fewest} strips are too few to tell even the true order from chance."
    if ordering.p_value < 1e-6:
        return "A random order does as well less than once in a million tries."
    if ordering.accuracy is not None:
        return "A random order does as well with probability {p_value:.2g}."
    if ordering.beats_chance:
        return (
            "The edges pair off better than when random strips are mirrored (p = {p_value:.2g}),"
            " though single joins may still be wrong."
        )
    return (
        "The edges pair off no clearly better than when random strips are mirrored"
        " (p = {p_value:.2g}). That test can miss a real page whose edges match weakly."
    )


def _state_weak_edges(ordering: Ordering) -> None:
    if ordering.n_blank_edges > 2:  # a page's two margins are blank
        state(
            "{blank_edges} edges are blank, so their joins are guesses.",
            blank_edges=ordering.n_blank_edges,
        )
    if ordering.strips.left.shape[1] == 1:
        state("With one value an edge, the cosine sees only whether it is above the median.")


def _state_reading(file: FeatureFile) -> None:
    """Say what was left out of the file, or guessed about it."""
    if file.left_out:
        state(
            "Left out of the file as titles or notes: {left_out} ({left_out_lines}).",
            left_out=counted(len(file.left_out), "line"),
            left_out_lines=listed((f"line {line}" for line in file.left_out), most=5),
        )
    if file.guessed_encoding:
        state(
            "The file does not say its encoding, and was read as {guessed_encoding}. If the ids"
            " look garbled, set `encoding`.",
            guessed_encoding=file.guessed_encoding,
        )
