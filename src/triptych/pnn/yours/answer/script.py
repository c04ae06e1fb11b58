"""`model.py`: lines of Python that rebuild the chosen network. They name no folder."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from triptych.pnn.yours.analyse import Results
from triptych.pnn.yours.answer.words import close
from triptych.pnn.yours.read import Task
from triptych.pnn.yours.read.sample import apples
from triptych.report import save, state

_SAMPLE_FILE = "sample.csv"


def state_script(results: Results) -> None:
    """Show and save the script, and save the sample too if the script reads that."""
    if results.task.files.table is None:
        save(_SAMPLE_FILE, apples(results.task.split.seed), "The invented apples.")
    code = _script(results)
    literal_code = code.replace("{", "{{").replace("}", "}}")
    state(
        "Run beside your files, these lines rebuild the network. They print its accuracy on the "
        "test rows, {accuracy:.1%}, and then the labels of `predictions.csv`.\n\n"
        f"```python\n{literal_code}```",
        accuracy=close(results.contest.chosen_scores["accuracy"]),
    )
    save("model.py", code, "The lines of Python that rebuild the chosen network.")


def _script(results: Results) -> str:
    task = results.task
    choice = results.choice
    if task.predict_table is None:
        labelling = "predicted = model.predict(X[split.test])"
    else:
        labelling = (
            "stored = task.dependence.usable  # the test is over, so its rows may be stored too\n"
            "predicted = model.store(X[stored], y[stored]).predict(task.predict_table.X)"
        )
    return f"""\
from triptych.pnn import TunedPNNClassifier
from triptych.pnn.yours import read
from triptych.pnn.yours.encoder import Encoder

task = read.read_task(
{_reading_arguments(task)}
)
X = task.problem.X
y = task.problem.labels
split = task.split
model = TunedPNNClassifier(
    {choice.search!r},
    widths={choice.widths!r},
    priors={choice.error.priors!r},
    scoring={task.design.scoring!r},
    transformer=Encoder(task.problem.is_text, {choice.scaling!r}),
    bounds={choice.tuning.bounds},
    prescan=False,
    population={task.design.population},
    iterations={task.design.iterations},
    patience=None,
    cv=split.folds,
    random_state={task.split.seed},
)
model.fit(X[split.train], y[split.train], groups=split.groups)
print(model.score(X[split.test], y[split.test]))

{labelling}
print(predicted.tolist())
"""


def _reading_arguments(task: Task) -> str:
    """Return the arguments of `read_task` as lines of code. Files are named without folders."""
    files = replace(
        task.files,
        table=_name(task.files.table) or _SAMPLE_FILE,
        test=_name(task.files.test),
        predict=_name(task.files.predict),
    )
    arguments = [
        f"files={_record(files)}",
        f"form={_record(task.form)}",
        f"selection={_record(task.selection)}",
        f"split={task.splitting!r}",
        f"test_share={task.test_share}",
        f"seed={task.split.seed}",
    ]
    return "\n".join(f"    {argument}," for argument in arguments)


def _name(path: str | Path | None) -> str | None:
    return None if path is None else Path(path).name


def _record(options: Any) -> str:
    """Return a record of options as code, without those that are off."""
    arguments = []
    for option, value in asdict(options).items():
        denies_header = option == "header" and value is False  # unlike None, it says something
        if value or denies_header:
            arguments.append(f"{option}={value!r}")
    return f"read.{type(options).__name__}({', '.join(arguments)})"
