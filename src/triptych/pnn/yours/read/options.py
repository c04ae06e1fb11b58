"""The chapter's parameters, in groups. Its table of parameters says what each one means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from triptych import InputError

if TYPE_CHECKING:
    from triptych.pnn.objective import Scoring
    from triptych.pnn.scaling import Scaling

#: The figures' words, by the names under which the parameter `labels` replaces them.
FIGURE_WORDS = {
    "iteration": "Iteration",
    "error": "Cross-validated error (%)",
    "width": "Width σ",
    "range": "Range searched",
    "training": "Training rows",
    "test": "Test rows",
    "row": "Row, in order of true class",
    "class": "Class",
    "true": "True class",
    "predicted": "Predicted class",
    "right": "Predicted, right",
    "wrong": "Predicted, wrong",
    "share": "Share of the true class (%)",
}


@dataclass(frozen=True, kw_only=True)
class Files:
    """Where the tables are. With no `table`, the book's sample stands in for it."""

    table: str | Path | None = None
    sheet: str | None = None
    test: str | Path | None = None
    test_sheet: str | None = None
    predict: str | Path | None = None
    predict_sheet: str | None = None

    @property
    def test_file(self) -> str | Path | None:
        return self._holding(self.test, self.test_sheet)

    @property
    def predict_file(self) -> str | Path | None:
        return self._holding(self.predict, self.predict_sheet)

    @property
    def taken_sheets(self) -> list[str]:
        """The sheets of `table` that hold the test rows or the new rows."""
        others = [(self.test, self.test_sheet), (self.predict, self.predict_sheet)]
        return [sheet for file, sheet in others if sheet and not file]

    def _holding(self, file: str | Path | None, sheet: str | None) -> str | Path | None:
        """Return a further table's file. A sheet that is named alone is one of `table`."""
        if sheet and not file:
            return self.table
        return file


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What each column of the table is for, and which rows are used."""

    label: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    group: str | None = None
    match_case: bool = False
    separate_copies: bool = False
    keep_oversampled: bool = False
    max_rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Design:
    """How the network is tuned. What is "auto" or None is chosen on the training rows."""

    search: Sequence[str] = ("sma-repaired", "sma", "pso", "ga", "grid")
    population: int = 30
    iterations: int = 100
    bounds: Sequence[float] | None = None
    scaling: Scaling | Literal["auto"] = "auto"
    widths: Literal["auto", "shared", "metric"] = "auto"
    scoring: Scoring = "accuracy"
    priors: Literal["uniform", "empirical"] | None = None

    def __post_init__(self) -> None:
        if not self.search:
            raise InputError("Name at least one search, as in `-p search grid`.")
        if self.bounds is not None and (len(self.bounds) != 2 or self.bounds[0] >= self.bounds[1]):
            raise InputError("Give bounds as two rising widths, as in `-p bounds 0.01,2`.")


def parse_figure_words(labels: Sequence[str]) -> dict[str, str]:
    """Return the words that a reader gave for the figures.

    >>> parse_figure_words(["True=真实类别"])
    {'true': '真实类别'}
    """
    words = {}
    for label in labels:
        name, _, text = label.replace("＝", "=").partition("=")
        name = name.strip().lower()
        if name not in FIGURE_WORDS or not text.strip():
            raise InputError(
                f"Each of `labels` is a name, = and its text, as in true=Actual; {label!r} is not. "
                f"The names are {', '.join(FIGURE_WORDS)}."
            )
        words[name] = text.strip()
    return words
