import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_notebook
from papermill.translators import translate_parameters

from triptych import InputError
from triptych.runner.parameters import as_argument, parameters, parse_values, read_values

RANGES = """
from typing import Annotated, Literal
from pydantic import FilePath
from triptych.report import between
Rate = Annotated[float, between(0, 1)]
"""
CELL = """
rate: Rate = 0.5  # The rate σ, where 1 is all.
mark: str = "σ#"  # After text that is no comment.
scale: float = 1.0
count: int = 1
patience: int | None = 10
smooth: bool = True
label: str | None = None
size: Literal[3, 4] = 4
search: list[Literal["sma", "pso"]] = ["sma"]
sizes: list[int] = [1]
drop: list[str] = []
bounds: tuple[float, float] = (0.01, 2)
join: list[tuple[str, str]] = []
table: FilePath | None = None
"""


def notebook(source=CELL):
    cells = {"ranges": RANGES, "parameters": source}
    return new_notebook(cells=[new_code_cell(s, metadata={"tags": [t]}) for t, s in cells.items()])


KNOWN = parameters(notebook())


def test_help_defaults_and_ranges_are_read_without_running_the_cell():
    rate = KNOWN["rate"]
    assert (rate.default, rate.help) == (0.5, "The rate σ, where 1 is all.")
    assert KNOWN["mark"].help == "After text that is no comment."
    assert rate.allowed == "a number from 0 to 1"
    assert KNOWN["bounds"].allowed == "a list of 2, each a number"


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("smooth", "false", False),
        ("smooth", "True", True),
        ("rate", "1e-3", 0.001),
        ("rate", "1", 1.0),
        ("count", "007", 7),
        ("count", "010", 10),
        ("count", "1e3", 1000),
        ("patience", "None", None),
        ("label", "007", "007"),
        ("label", "false", "false"),
        ("label", "None", "None"),
        ("label", "[a, b]", "[a, b]"),
        ("size", "3", 3),
        ("search", "pso", ["pso"]),
        ("search", "[SMA, pso]", ["sma", "pso"]),
        ("sizes", "[3,4]", [3, 4]),
        ("sizes", "3, 010", [3, 10]),
        ("drop", "[]", []),
        ("drop", '["a,b", 007, no]', ["a,b", "007", "no"]),
        ("bounds", "[1e-2, 10]", [0.01, 10.0]),
        ("join", "[[000, 014]]", [["000", "014"]]),
    ],
)
def test_a_value_means_what_its_type_says_on_the_command_line_and_in_yaml(
    name, text, value, tmp_path
):
    assert repr(parse_values(KNOWN, {name: text})[name]) == repr(value)
    assert KNOWN[name].parse(as_argument(value)) == value
    if text != "[a, b]":  # in YAML that really is a list
        (tmp_path / "p.yaml").write_text(f"{name}: {text}")
        assert repr(parse_values(KNOWN, read_values(tmp_path / "p.yaml"))[name]) == repr(value)


@pytest.mark.parametrize(
    ("name", "texts", "allowed"),
    [
        ("rate", ["1.5", "-1e-3", "high", "0,5"], "a number from 0 to 1"),
        ("scale", ["nan", "inf"], "a number"),
        ("count", ["2.5", "none"], "a whole number"),
        ("smooth", ["maybe"], "true or false"),
        ("size", ["5"], "one of 3, 4"),
        ("sizes", ["[1, x]", "[1, 2"], "a list, each a whole number"),
        ("bounds", ["1,2,3"], "a list of 2, each a number"),
        ("table", ["no-such-file.csv"], "a file, or none"),
    ],
)
def test_a_wrong_value_is_refused_with_the_name_and_what_is_allowed(name, texts, allowed):
    for text in texts:
        with pytest.raises(InputError) as refusal:
            parse_values(KNOWN, {name: text})
        assert str(refusal.value) == f"{name} must be {allowed}; {text!r} is not."


@pytest.mark.parametrize("text", ["- a\n- b", "rate: [", "rate: !!python/name:os.getcwd"])
def test_a_yaml_file_that_is_not_names_and_values_is_refused(text, tmp_path):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=r"p\.yaml"):
        read_values(tmp_path / "p.yaml")


@given(st.text())
def test_any_text_reaches_the_chapter_unchanged(text):
    cell = translate_parameters("python3", "python", parse_values(KNOWN, {"label": text}))
    variables = {}
    exec(cell, variables)
    assert variables["label"] == text


def test_a_value_derived_inside_the_parameters_cell_is_an_authors_error():
    with pytest.raises(ValueError, match="malformed node"):
        parameters(notebook("a: int = 1\nb: int = a + 1"))
