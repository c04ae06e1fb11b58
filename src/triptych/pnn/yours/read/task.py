"""All that a run is given, read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triptych import InputError
from triptych.pnn.yours.new_rows import NewRows, read_new_rows, with_test
from triptych.pnn.yours.problem import Problem, problem_of
from triptych.pnn.yours.read.dependence import (
    Dependence,
    Splitting,
    examine,
    split_at,
    split_rows_at_random,
    split_table,
)
from triptych.pnn.yours.read.files import as_table, open_table
from triptych.pnn.yours.read.options import Design, Files, Selection, parse_figure_words
from triptych.pnn.yours.read.sample import apples
from triptych.pnn.yours.read.splits import Split
from triptych.tables.cells import Form
from triptych.tables.raw import RawTable

#: With a greater share of repeated rows than this, it matters whether they are copies.
MANY_COPIES = 0.2


@dataclass(frozen=True, kw_only=True)
class Task:
    """The rows to learn from, to test on and to label, with the options that were given."""

    problem: Problem  # which includes the labelled rows of a test table
    dependence: Dependence
    splits: list[Split]  # one for each repeat
    random_split: Split | None  # for comparison, if a control has changed the splits
    test_table: NewRows | None
    predict_table: NewRows | None

    files: Files
    form: Form
    selection: Selection
    design: Design
    splitting: Splitting
    test_share: float
    figure_words: dict[str, str]  # only those that the reader replaced

    @property
    def split(self) -> Split:
        """The first split, which the report describes in full."""
        return self.splits[0]

    @property
    def rows_of_test_table(self) -> np.ndarray:
        """The place in the test table of each test row."""
        assert self.test_table is not None
        labelled = np.flatnonzero(self.test_table.is_labelled)
        return labelled[self.split.test - len(self.problem.origin.rows)]


def read_task(
    *,
    files: Files | None = None,
    form: Form | None = None,
    selection: Selection | None = None,
    design: Design | None = None,
    split: Splitting = "auto",
    test_share: float = 0.3,
    repeats: int = 1,
    labels: Sequence[str] = (),
    seed: int = 0,
) -> Task:
    """Read the tables and set the test rows aside, or raise `InputError`."""
    files = files or Files()
    form = form or Form()
    selection = selection or Selection()
    design = design or Design()
    figure_words = parse_figure_words(labels)

    problem = problem_of(_main_table(files, form, seed), selection, seed)

    test_table = None
    if files.test_file is not None:
        test_table = read_new_rows(files.test_file, problem, files.test_sheet, "test_sheet")
        problem, train, test = with_test(problem, test_table)

    problem, dependence = examine(problem, split, keep_oversampled=selection.keep_oversampled)
    seeds = range(seed, seed + repeats)
    random_split = None
    if test_table is None:
        splits = [split_table(problem, dependence, test_share, each) for each in seeds]
        if _differs_from_random(problem, dependence):
            random_split = split_rows_at_random(problem, test_share, seed)
    else:
        splits = [split_at(problem, dependence, train, test, each) for each in seeds]
        _check_test_is_left(splits[0])

    predict_table = None
    if files.predict_file is not None:
        predict_table = read_new_rows(files.predict_file, problem, files.predict_sheet)

    return Task(
        problem=problem,
        dependence=dependence,
        splits=splits,
        random_split=random_split,
        test_table=test_table,
        predict_table=predict_table,
        files=files,
        form=form,
        selection=selection,
        design=design,
        splitting=split,
        test_share=test_share,
        figure_words=figure_words,
    )


def _differs_from_random(problem: Problem, dependence: Dependence) -> bool:
    """Say whether the splits rest on a judgement that a reader may want to see the cost of."""
    copies = problem.origin.copies
    has_many_copies = copies is not None and copies.cause != "chance" and copies.share > MANY_COPIES
    return dependence.in_blocks or len(dependence.usable) < len(problem.y) or has_many_copies


def _check_test_is_left(split: Split) -> None:
    if not len(split.test):
        raise InputError(
            "Every test row lies between two other rows of its class, as oversampled rows do. "
            "Test on measured rows, or set `keep_oversampled`."
        )


def _main_table(files: Files, form: Form, seed: int) -> RawTable:
    if files.table is not None:
        return open_table(files.table, files.sheet, form, files.taken_sheets)
    if files.taken_sheets or files.sheet is not None or form.header is not None:
        raise InputError("A sheet or `header` describes a file. Name the file with `table`.")
    return as_table(apples(seed))
