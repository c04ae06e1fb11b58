"""`predictions.csv`: the rows of the `predict` table, or without one the test rows."""

import numpy as np
import pandas as pd

from triptych.pnn.yours.analyse import Results
from triptych.pnn.yours.answer.words import some_of
from triptych.pnn.yours.read.labels import class_names, reading_order
from triptych.report import save, state, state_table
from triptych.tables.raw import RawTable


def state_test_rows(results: Results) -> None:
    """List the test rows as they were labelled, unless there are new rows to list."""
    task = results.task
    if task.predict_table is not None:
        return
    if task.test_table is None:
        table = task.problem.origin.table
        features = task.problem.columns.features
        others = pd.DataFrame({name: table.typed(name) for name in table if name not in features})
        rows = task.problem.origin.rows[task.split.test]
    else:
        table = task.test_table.table
        others = task.test_table.other_columns
        rows = task.rows_of_test_table

    predictions = _predictions(results, table, rows)
    _save_all(results, predictions, others.iloc[rows], each="test row")
    _state_first(
        results,
        predictions,
        "The start of `predictions.csv`, in which you can look up the mistakes. It lists the test "
        "rows, with each class's probability and the columns that are not features.",
        from_file=task.files.table is not None or task.test_table is not None,
    )


def state_new_rows(results: Results) -> None:
    """List the rows of the `predict` table with their labels, if there is such a table."""
    new = results.task.predict_table
    if new is None:
        return
    predictions = _predictions(results, new.table, np.arange(len(new.y)))
    _save_all(results, predictions, new.other_columns, each="row of `predict`")
    state(
        "Rows labelled: {new_rows:,}. Columns were matched by {matched_by}. Features with gaps: "
        "{with_gaps}. Features with a category that the network has not met, which it ignores: "
        "{unseen}. Features with a number far outside the stored range: {far}.",
        new_rows=len(predictions),
        matched_by="position, for want of names" if new.by_position else "name",
        with_gaps=some_of(new.oddities.with_gaps),
        unseen=some_of(new.oddities.unseen),
        far=some_of(new.oddities.far),
    )
    _state_first(
        results,
        predictions,
        "The start of `predictions.csv`, which also has each class's probability and the columns "
        "that are not features.",
        from_file=True,
    )


def _predictions(results: Results, table: RawTable, rows: np.ndarray) -> pd.DataFrame:
    """Return the line in its file of each of these rows, and what the network says of it."""
    labels = results.predictions.probabilities.argmax(axis=1)
    return pd.DataFrame(
        {
            "row": np.array(table.lines)[rows],
            "predicted": class_names(labels, results.task.problem.classes),
            "unfamiliar": results.predictions.is_unfamiliar,
        }
    )


def _save_all(results: Results, predictions: pd.DataFrame, others: pd.DataFrame, each: str) -> None:
    """Save the predictions with the reader's `others` columns and each class's probability."""
    classes = results.task.problem.classes
    stored_classes = classes[
        : results.predictions.probabilities.shape[1]
    ]  # a test table may have more
    shares = pd.DataFrame(results.predictions.probabilities.round(12), columns=stored_classes)
    shares = shares.reindex(columns=reading_order(classes), fill_value=0)
    shares = shares.rename(columns=lambda name: f"p({name})")

    ours = {*predictions.columns, *shares.columns}
    others = others.rename(columns=lambda name: f"{name} (given)" if name in ours else name)
    verdicts = predictions.drop(columns="row")
    parts = [predictions["row"], others.reset_index(drop=True), verdicts, shares]
    save(
        "predictions.csv",
        pd.concat(parts, axis=1),
        f"The predicted class of each {each}, whether the row is unfamiliar, and each class's "
        "probability.",
    )


def _state_first(
    results: Results, predictions: pd.DataFrame, caption: str, *, from_file: bool
) -> None:
    if from_file:
        line = "column" if results.task.form.transpose else "line"
        caption += f" A row's number is that of its {line} in the file."
    first = predictions.assign(probability=results.predictions.probabilities.max(axis=1)).head(5)
    state_table(
        "first",
        first.set_index("row").rename_axis("Row"),
        caption,
        columns={
            "Predicted": "{predicted}",
            "Probability": "{probability:.1%}",
            "Unfamiliar": "{unfamiliar}",
        },
        tolerance=1e-4,
    )
