"""How the table was read and split."""

from triptych.pnn.yours.answer.words import MAX_SHOWN, Passage, label_name, left_out_of, some_of
from triptych.pnn.yours.read import Task
from triptych.pnn.yours.read.labels import reading_order
from triptych.pnn.yours.related import COPIES
from triptych.report import save, state_table


def state_label(task: Task) -> None:
    """Give the table's size, its label and its classes, and count what was left out."""
    columns = task.problem.columns
    origin = task.problem.origin
    n_rows = len(origin.table.lines)

    text = Passage()
    text.add("The sample" if task.files.table is None else "The table")
    text.add(
        "has {table_rows:,} rows and {table_columns:,} columns.",
        table_rows=n_rows,
        table_columns=len(columns.survey),
    )
    one_hot = ", where each class has a column of its own" if len(columns.labels) > 1 else ""
    text.add("The label is **{label_column}**" + one_hot + ".", label_column=label_name(task))
    if task.selection.label is None:
        text.add("That is a guess, since `label` was not given.")
    text.add(
        "Its {classes} classes are {class_names}.",
        classes=len(columns.classes),
        class_names=some_of(reading_order(columns.classes)),
    )
    text.add(
        "Rows left out for having no label: {unlabelled:,}.", unlabelled=n_rows - origin.n_labelled
    )
    if left_out := left_out_of(origin.table):
        text.add("Left out as no part of the table: {left_out}.", left_out=left_out)
    text.state()


def state_columns(task: Task) -> None:
    """Tabulate how each column was read, or of many columns those that matter most."""
    survey = task.problem.columns.survey.rename_axis("Column")
    has_note = survey["note"] != ""
    is_label = survey.index.isin(task.problem.columns.labels)
    interest = has_note.astype(int) + is_label + survey["ties"]
    shown = survey[survey.index.isin(interest.nlargest(MAX_SHOWN).index)]

    caption = "How each column was read."
    if len(shown) < len(survey):
        caption = (
            "How some columns were read, those with a note before others. "
            "`all-columns.csv` has them all."
        )
    state_table(
        "columns",
        shown,
        caption,
        columns={
            "Read as": "{kind}",
            "Distinct values": "{values:,}",
            "Gaps": "{gaps:,}",
            "Feature": "{used}",
            "Note": "{note}",
        },
    )
    without_flags = survey[["kind", "values", "gaps", "used", "note"]]
    save("all-columns.csv", without_flags.reset_index(), "How each column was read.")


def state_split(task: Task) -> None:
    """Count the training rows and the test rows, and the groups among them."""
    origin = task.problem.origin
    units = task.problem.units
    split = task.split

    text = Passage()
    text.add("Rows for training: {n_train:,}.", n_train=len(split.train))
    text.add("Rows for the test: {n_test:,}.", n_test=len(split.test))
    n_in_gaps = len(task.dependence.usable) - len(split.train) - len(split.test)
    if n_in_gaps:
        text.add("Rows in the gaps between them, used for neither: {n_gap:,}.", n_gap=n_in_gaps)
    if origin.is_sampled:
        text.add(
            "To save time we use a random {n_used:,} of the labelled rows; "
            "`max_rows` sets how many.",
            n_used=len(origin.rows),
        )
    if origin.ties.followed:
        text.add(
            "Groups of related rows, counting a lone row as one: {train_groups:,} for training and "
            "{test_groups:,} for the test.",
            train_groups=len(set(units[split.train])),
            test_groups=len(set(units[split.test])),
        )
    identifiers = [name for name in origin.ties.followed if name != COPIES]
    if identifiers and task.test_table is None:
        held_out = origin.table.labels(identifiers[0]).iloc[origin.rows[split.test]]
        text.add("The test has {held_groups}.", held_groups=some_of(held_out.dropna().unique()))
    text.add("Rows whose features repeat an earlier row's: {copies:,}.", copies=origin.n_copies)
    text.state()
