"""`model.py`: lines of Python that rebuild the chosen network. They name no folder."""

from dataclasses import asdict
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
        "Run beside the table, these lines rebuild the network and print its accuracy, "
        "{accuracy:.1%}. It predicts places in `problem.classes`.\n\n"
        f"```python\n{literal_code}```",
        accuracy=close(results.contest.chosen_scores["accuracy"]),
    )
    save("model.py", code, "The lines of Python that rebuild the chosen network.")


def _script(results: Results) -> str:
    task = results.task
    design = task.design
    choice = results.choice
    seed = task.split.seed
    if task.files.test_file is None:
        imports = "related import hold_out"
        split = f"train, test = hold_out(problem.y, problem.units, {task.test_share}, seed={seed})"
    else:
        imports = "new_rows import read_new_rows, with_test"
        test_name = Path(task.files.test_file).name
        test_rows = f"read_new_rows({test_name!r}, problem, {task.files.test_sheet!r})"
        split = f"problem, train, test = with_test(problem, {test_rows})"

    return f"""\
from triptych.pnn import TunedPNNClassifier
from triptych.pnn.yours.encoder import Encoder
from triptych.pnn.yours.problem import read_problem
from triptych.pnn.yours.{imports}

problem = read_problem({_reading_arguments(task)})
{split}
model = TunedPNNClassifier(
    {choice.search!r}, widths={choice.widths!r}, priors={choice.error.priors!r}, \
scoring={design.scoring!r},
    transformer=Encoder(problem.is_text, {choice.scaling!r}), random_state={seed},
    bounds={choice.tuning.bounds}, prescan=False, population={design.population}, \
iterations={design.iterations}, patience=None,
).fit(problem.X[train], problem.y[train], groups=problem.groups(train))
print(model.score(problem.X[test], problem.y[test]))
"""


def _reading_arguments(task: Task) -> str:
    """Return the arguments of `read_problem` as code, without the options that are off."""
    files = task.files
    options: dict[str, Any] = {**asdict(task.selection), "seed": task.split.seed}
    if files.table is None:
        name = _SAMPLE_FILE
    else:
        name = Path(files.table).name
        sheets = {"sheet": files.sheet, "others": files.taken_sheets}
        options = {**sheets, **asdict(task.form), **options}

    arguments = [repr(name)]
    for option, value in options.items():
        denies_header = option == "header" and value is False  # unlike None, it says something
        if value or denies_header:
            arguments.append(f"{option}={value!r}")
    return ", ".join(arguments)
