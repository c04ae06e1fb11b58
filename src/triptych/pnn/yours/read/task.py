"""All that a run is given, read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass

from triptych import InputError
from triptych.pnn.yours.new_rows import NewRows, read_new_rows, with_test
from triptych.pnn.yours.problem import Problem, problem_of
from triptych.pnn.yours.read.files import as_table, open_table
from triptych.pnn.yours.read.options import Design, Files, Selection, parse_figure_words
from triptych.pnn.yours.read.sample import apples
from triptych.pnn.yours.read.splits import Split
from triptych.pnn.yours.related import hold_out
from triptych.tables.cells import Form
from triptych.tables.raw import RawTable


@dataclass(frozen=True, kw_only=True)
class Task:
    """The rows to learn from, to test on and to label, with the options that were given."""

    problem: Problem  # which includes the labelled rows of a test table
    splits: list[Split]  # one for each repeat
    test_table: NewRows | None
    predict_table: NewRows | None

    files: Files
    form: Form
    selection: Selection
    design: Design
    test_share: float
    figure_words: dict[str, str]  # only those that the reader replaced

    @property
    def split(self) -> Split:
        """The first split, which the report describes in full."""
        return self.splits[0]


def read_task(
    *,
    files: Files | None = None,
    form: Form | None = None,
    selection: Selection | None = None,
    design: Design | None = None,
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

    splits = []
    for split_seed in range(seed, seed + repeats):
        if test_table is None:
            train, test = hold_out(problem.y, problem.units, test_share, split_seed)
        splits.append(Split(train=train, test=test, seed=split_seed))

    predict_table = None
    if files.predict_file is not None:
        predict_table = read_new_rows(files.predict_file, problem, files.predict_sheet)

    return Task(
        problem=problem,
        splits=splits,
        test_table=test_table,
        predict_table=predict_table,
        files=files,
        form=form,
        selection=selection,
        design=design,
        test_share=test_share,
        figure_words=figure_words,
    )


def _main_table(files: Files, form: Form, seed: int) -> RawTable:
    if files.table is not None:
        return open_table(files.table, files.sheet, form, files.taken_sheets)
    if files.taken_sheets or files.sheet is not None or form.header is not None:
        raise InputError("A sheet or `header` describes a file. Name the file with `table`.")
    return as_table(apples(seed))
