"""Names and phrases that several parts of the report share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from triptych.pnn.plots import SEARCH_NAMES
from triptych.pnn.yours.analyse.repeats import CHOSEN
from triptych.pnn.yours.read import Task
from triptych.pnn.yours.read.options import FIGURE_WORDS
from triptych.report import counted, figure_text, listed, state, within
from triptych.tables.raw import RawTable

#: The most rows of a table on the page.
MAX_SHOWN = 30

#: How far another machine may move a score, and a function that makes such claims.
TOLERANCE = 1e-6
close = within(TOLERANCE)

KIND_NAMES = {"shared": "one shared width", "metric": "learnt metrics"}
METHOD_NAMES = {
    "majority": "Majority class",
    "forest": "Random forest",
    "svm": "SVM, tuned",
    "untuned": "PNN, Untuned",
    "shared": "PNN, one width",
    **{search: f"PNN, {name}" for search, name in SEARCH_NAMES.items()},
    CHOSEN: "PNN, as chosen",
}


class Passage:
    """Sentences that are gathered one by one, each with its claims, and then stated together."""

    def __init__(self) -> None:
        self._paragraphs: list[list[str]] = [[]]
        self._values: dict[str, Any] = {}

    def add(self, sentence: str, /, **values: Any) -> None:
        """Add a template and its values, as `state` takes them."""
        self._paragraphs[-1].append(sentence)
        self._values.update(values)

    def note(self, **values: Any) -> None:
        """Add claims for `results.json`, which the sentences put into other words."""
        self._values.update(values)

    def add_names(self, sentence: str, /, **names: Iterable[str]) -> None:
        """Add a sentence that lists some names, unless there are none."""
        ((claim, found),) = names.items()
        if found := list(found):
            self.add(sentence, **{claim: some_of(found)})

    def end_paragraph(self) -> None:
        self._paragraphs.append([])

    def state(self) -> None:
        template = "\n\n".join(" ".join(sentences) for sentences in self._paragraphs if sentences)
        state(template, **self._values)


def shortened(name: str) -> str:
    return name if len(name) <= 40 else f"{name[:20]}…{name[-19:]}"


def some_of(names: Iterable[str]) -> str:
    return listed(map(shortened, names), most=10)


def file_name(path: str | Path, sheet: str | None) -> str:
    """Return what the report calls a reader's file. Its folders are private."""
    name = shortened(Path(path).name)
    return f"{name} (sheet {shortened(sheet)})" if sheet else name


def label_name(task: Task) -> str:
    """Return the label's column, or the first and last of its one-hot columns."""
    first, *others = task.problem.columns.labels
    if others:
        return f"{shortened(first)} to {shortened(others[-1])}"
    return shortened(first)


def error_name(task: Task) -> str:
    if task.design.scoring == "accuracy":
        return "Cross-validated error"
    return "Cross-validated 1 − macro-F1"


def figure_words(task: Task) -> dict[str, str]:
    """Return the words for the figures' axes and legends, with the reader's in place of ours."""
    replaced = {name: figure_text(text, 60) for name, text in task.figure_words.items()}
    return {**FIGURE_WORDS, "error": f"{error_name(task)} (%)", **replaced}


def left_out_of(table: RawTable) -> str:
    """Return what was left out of a file as no part of its table, and why; "" if nothing was."""
    lines_by_reason: dict[str, list[int]] = {}
    for line, reason in table.attrs["left_out"]:
        lines_by_reason.setdefault(reason, []).append(line)

    parts = []
    for reason, lines in lines_by_reason.items():
        which = "which each" if len(lines) > 1 else "which"
        numbers = listed(lines, most=5)
        parts.append(f"{counted(len(lines), 'line')} (number {numbers}), {which} {reason}")
    if legend := table.attrs["legend"]:
        parts.append(f"a legend of {counted(len(legend), 'column')} beside the table")
    return "; ".join(parts)
