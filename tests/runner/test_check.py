"""The check bites: each way of making a chapter untrue fails plain `pytest --nbval`."""

import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from triptych.report.claims import Claim, Statement
from triptych.runner.check import lint, typed_results

CODE = """
accuracy = 1 - noise
state("{label} scores {accuracy:.1%}.", label=label, accuracy=Claim(accuracy, tolerance=0.01))
"""


def chapter():
    """Return a sound chapter, as stored, which imports nothing slow."""
    claims = {"label": Claim("plain"), "accuracy": Claim(0.75, tolerance=0.01)}
    statement = Statement("{label} scores {accuracy:.1%}.", claims)
    output = new_output(
        "display_data",
        data={"text/markdown": "plain scores 75.0%."},
        metadata=statement.to_metadata(),
    )
    setup = "from triptych.report import Claim, state\nnoise = 0.25\nlabel = 'plain'"
    cells = [
        new_markdown_cell("# A chapter"),
        new_code_cell(setup, execution_count=1),
        new_code_cell(CODE, execution_count=2, outputs=[output]),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.from_dict(new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def stored(notebook):
    return notebook.cells[-1].outputs[0]


def edit_code(old, new):
    def edit(notebook):
        assert old in notebook.cells[-1].source
        notebook.cells[-1].source = notebook.cells[-1].source.replace(old, new)

    return edit


def edit_sentence(notebook):
    stored(notebook).data["text/markdown"] = "plain scores 75.1%."


def edit_sentence_and_template(notebook):
    stored(notebook).data["text/markdown"] = "plain proudly scores 75.0%."
    stored(notebook).metadata.triptych.template = "{label} proudly scores {accuracy:.1%}."


def store_nan(notebook):
    stored(notebook).metadata.triptych.claims[1]["value"] = float("nan")


def strip(notebook):
    for cell in notebook.cells[1:]:
        cell.update(outputs=[], execution_count=None)


def strip_but_keep_counts(notebook):
    notebook.cells[-1].outputs = []


def add_unrun_cell(notebook):
    notebook.cells.append(new_code_cell("state('More.')"))


def type_percentage(notebook):
    notebook.cells[0].source += " It gets 75% right."


def reuse_a_name(notebook):
    notebook.cells.append(nbformat.from_dict({**notebook.cells[-1], "id": "again"}))
    stored(notebook).metadata.triptych.claims[0]["value"] = "other"


#: Each edit that the lint can see without running the chapter, and what it must say.
STORED_FAULTS = {
    "stored_nan": (store_nan, "cannot be nan"),
    "edited_sentence": (edit_sentence, "stored text was edited"),
    "stripped": (strip, "stores no claim"),
    "unrun_cell": (add_unrun_cell, "has not been run"),
    "typed_percentage": (type_percentage, "75% is typed"),
    "reused_name": (reuse_a_name, "two different values"),
    "exempted": (edit_code("accuracy = ", "# NBVAL_IGNORE_OUTPUT\naccuracy = "), "exempted"),
}
#: Those that only a run shows, and one of the above, to show that nbval runs the lint.
FAULTS = {
    "past_tolerance": (edit_code("1 - noise", "1.011 - noise"), "stated as 0.75 and is now 0.76"),
    "nan": (edit_code("1 - noise", "float('nan')"), "cannot be nan"),
    "changed_word": (edit_code("label=label", "label='fancy'"), "is now 'fancy'"),
    "edited_template": (edit_sentence_and_template, "wording has changed"),
    "outputs_removed": (strip_but_keep_counts, "stores 0 statements"),
    "new_output": (edit_code("accuracy = ", "print('hello')\naccuracy = "), "Unexpected output"),
    "stripped": STORED_FAULTS["stripped"],
}
HARMLESS = {"unchanged": lambda _: None, "drift": edit_code("1 - noise", "1.009 - noise")}


@pytest.mark.parametrize("name", STORED_FAULTS)
def test_the_lint_finds_an_untrue_chapter(name):
    edit, message = STORED_FAULTS[name]
    notebook = chapter()
    assert lint(notebook) == []
    edit(notebook)
    assert message in "\n".join(lint(notebook))


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """What `pytest --nbval` says of each edited chapter, far from our settings files."""
    folder = tmp_path_factory.mktemp("edited")
    edits = HARMLESS | {name: edit for name, (edit, _) in FAULTS.items()}
    for name, edit in edits.items():
        notebook = chapter()
        edit(notebook)
        nbformat.write(notebook, folder / f"{name}.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--junitxml=report.xml"]
    subprocess.run(command, cwd=folder, capture_output=True)
    found = {}
    for case in ElementTree.parse(folder / "report.xml").iter("testcase"):
        name = case.get("classname").removesuffix(".ipynb")
        found[name] = found.get(name, "") + "".join(case.itertext())
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_an_untrue_chapter_fails(name, failures):
    _, message = FAULTS[name]
    assert message in failures[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", HARMLESS)
def test_a_chapter_within_its_tolerance_passes(name, failures):
    assert failures[name] == ""


@pytest.mark.parametrize(
    ("markdown", "found"),
    [
        ("**83**% and 7 per cent, or .5, or 9％", ["83%", "7 per cent", ".5", "9％"]),
        ("| a |\n|--|\n| 0.5 |", ["0.5"]),
        ("# At 12 %", ["12 %"]),
        ("<b>0.9</b>", ["0.9"]),
        ("1. $x = 0.5$, `0.5` and [a paper](https://doi.org/10.1016/j.future.2020.03.055).", []),
        ("$$\n0.5\n$$\n\n```bash\n-p noise 0.5\n```\n\nIn 2013. 19 strips.", []),
    ],
)
def test_the_lint_finds_results_in_prose_and_only_there(markdown, found):
    assert typed_results(markdown) == found
