"""The answer with which a report opens: warnings, the scores, and then what was assumed."""

from triptych.pnn.plots import SEARCH_NAMES
from triptych.pnn.yours.analyse import Results
from triptych.pnn.yours.analyse.repeats import CHOSEN
from triptych.pnn.yours.analyse.rivals import SVM_ROWS
from triptych.pnn.yours.answer.caveats import add_remarks, add_warnings
from triptych.pnn.yours.answer.dependence import add_findings
from triptych.pnn.yours.answer.words import KIND_NAMES, Passage, close, file_name, label_name
from triptych.pnn.yours.read import Task
from triptych.report import counted


def state_answer(results: Results) -> None:
    """Say how well the network tells the classes apart, and how far to trust that."""
    text = Passage()
    add_warnings(text, results)
    add_findings(text, results)
    text.end_paragraph()
    _add_mean_scores(text, results)
    _add_scores(text, results)
    _add_rivals(text, results)
    _add_network(text, results)
    text.end_paragraph()
    _add_table(text, results.task)
    add_remarks(text, results)
    text.state()


def _add_mean_scores(text: Passage, results: Results) -> None:
    if results.repeats is None:
        return
    network = results.repeats.summary.loc[CHOSEN]
    forest = results.repeats.summary.loc["forest"]
    runs = "splits" if results.task.test_table is None else "seeds"
    text.add(
        f"On the test rows of {{repeats}} {runs}, the tuned PNN has a mean "
        "**accuracy of {accuracy_mean:.1%}** and macro-F1 of {macro_f1_mean:.1%}, with standard "
        "deviations of {accuracy_sd:.1%} and {macro_f1_sd:.1%}.",
        repeats=len(results.task.splits),
        accuracy_mean=close(network["accuracy_mean"]),
        accuracy_sd=close(network["accuracy_std"]),
        macro_f1_mean=close(network["f1_mean"]),
        macro_f1_sd=close(network["f1_std"]),
    )
    text.add(
        "On those rows it {mean_against_forest} a random forest ({forest_mean:.1%}).",
        mean_against_forest=_as_verb(forest["verdict"]),
        forest_mean=close(forest["accuracy_mean"]),
    )
    text.add("The rest is about the first of those runs.")
    text.end_paragraph()


def _add_scores(text: Passage, results: Results) -> None:
    files = results.task.files
    tested = counted(len(results.task.split.test), "row")
    if files.test_file is None:
        table_name = _table_name(results.task)
        text.add("On {tested} held out from {table_name},", tested=tested, table_name=table_name)
    else:
        test_name = file_name(files.test_file, files.test_sheet)
        text.add("On {tested} of {test_name},", tested=tested, test_name=test_name)

    scores = results.contest.chosen_scores
    text.add(
        "the tuned PNN has an **accuracy of {accuracy:.1%}** ($95\\%$ interval "
        "{accuracy_low:.1%} to {accuracy_high:.1%}) and a **macro-F1 of {macro_f1:.1%}** "
        "({macro_f1_low:.1%} to {macro_f1_high:.1%}).",
        accuracy=close(scores["accuracy"]),
        accuracy_low=close(scores["accuracy_low"]),
        accuracy_high=close(scores["accuracy_high"]),
        macro_f1=close(scores["f1"]),
        macro_f1_low=close(scores["f1_low"]),
        macro_f1_high=close(scores["f1_high"]),
    )


def _add_rivals(text: Passage, results: Results) -> None:
    accuracies = results.contest.scores["accuracy"]
    verdicts = results.leads["verdict"]
    text.add(
        "On the same rows, by an exact paired test, it {against_majority} the majority class "
        "({majority_accuracy:.1%}), {against_untuned} an untuned PNN ({untuned_accuracy:.1%}), "
        "{against_svm} a tuned SVM ({svm_accuracy:.1%}) and {against_forest} a random forest "
        "({forest_accuracy:.1%}).",
        against_svm=_as_verb(verdicts["svm"]),
        svm_accuracy=close(accuracies["svm"]),
        against_majority=_as_verb(verdicts["majority"]),
        against_untuned=_as_verb(verdicts["untuned"]),
        against_forest=_as_verb(verdicts["forest"]),
        majority_accuracy=close(accuracies["majority"]),
        untuned_accuracy=close(accuracies["untuned"]),
        forest_accuracy=close(accuracies["forest"]),
    )
    text.note(beats_chance=results.beats_chance)
    if len(results.task.split.train) > SVM_ROWS:
        text.add("To save time, the SVM had only {svm_rows:,} training rows.", svm_rows=SVM_ROWS)


def _add_network(text: Passage, results: Results) -> None:
    choice = results.choice
    text.add(
        f"It has {KIND_NAMES[choice.widths]}, "
        "{priors_used} priors and numbers scaled by {scaling_used}.",
        widths_used=choice.widths,
        priors_used=choice.error.priors,
        scaling_used=choice.scaling,
    )
    if choice.widths == "metric":
        as_good = "come within a standard error of"
        natural = "the width at which the metrics were learnt"
    else:
        as_good = "have the same error as"
        natural = "Silverman's rule of thumb"
    text.add(
        "Its width is σ = {sigma:.3g}. Widths as far apart as {sigma_low:.3g} and {sigma_high:.3g} "
        f"{as_good} the best of the search {{chosen}}, and this is the nearest to {natural}.",
        sigma=close(choice.width.sigma),
        sigma_low=close(choice.width.equally_good[0]),
        sigma_high=close(choice.width.equally_good[1]),
        chosen=SEARCH_NAMES[choice.search],
    )


def _add_table(text: Passage, task: Task) -> None:
    origin = task.problem.origin
    columns = task.problem.columns
    if task.test_table is not None:
        text.add("The training table, {table_name},", table_name=_table_name(task))
    elif task.files.table is None:
        text.add("The sample")
    else:
        text.add("The table")

    if origin.is_sampled:
        text.add(
            "has {rows:,} labelled rows, of which a random {n_used:,} were used,",
            rows=origin.n_labelled,
            n_used=len(origin.rows),
        )
    else:
        text.add("has {rows:,} labelled rows", rows=origin.n_labelled)

    guessed = " (our guess at the label)" if task.selection.label is None else ""
    text.add(
        "and {classes} classes in **{label_column}**" + guessed + ".",
        classes=len(columns.classes),
        label_column=label_name(task),
    )
    text.add(
        "Features: {features:,}. Rows with no label: {unlabelled:,}.",
        features=len(columns.features),
        unlabelled=len(origin.table.lines) - origin.n_labelled,
    )


def _table_name(task: Task) -> str:
    if task.files.table is None:
        return "the sample of invented apples"
    return file_name(task.files.table, task.files.sheet)


def _as_verb(verdict: str) -> str:
    return "ties with" if verdict == "ties" else verdict
