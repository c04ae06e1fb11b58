"""A chapter's form, by itself on a page, as the static site has it."""

import shlex

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from _ext.form import form
from triptych import ROOT, InputError
from triptych.runner import catalogue
from triptych.runner.parameters import parameters, parse_values

CHAPTERS = catalogue.chapter_names()
SPELLINGS = [
    *("0", "1", "-1", "4", "16", "007", "+5", " 20 ", "1e2", "1e-2", "20.0", "0.3", ".3", "1_000"),
    *("1,5", "1e999", "nan", "0x10", "1 0", "4294967296", "loud", "none", "NULL", "好"),
    *("iris", "IRIS, wine", "[iris, wine]", "[iris,]", "[iris", "iris]", "16,32,64", "[]"),
    *("[[a, b]]", "[[a, b], ['c, d', \"e\"]]", "[[a]]", "[a, b]", "[[a, b, c]]", "['a]"),
]


def chapter(name):
    return catalogue.read(catalogue.chapter_path(name))


def html(name, notebook=None):
    return form(name, notebook or chapter(name)).splitlines()[2]


@pytest.fixture
def page(browser, tmp_path):
    """Return a function that opens a chapter's form, followed by any further HTML."""
    trouble = []
    tab = browser.new_page()
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.on("pageerror", lambda error: trouble.append(str(error)))

    def open_form(name, more="", notebook=None):
        script = (ROOT / "book/_static/form.js").as_uri()
        path = tmp_path / f"{name.replace('/', '-')}.html"
        head = f'<!DOCTYPE html><meta charset="utf-8"><script defer src="{script}"></script>'
        path.write_text(f'{head}<article id="all">{html(name, notebook)}{more}</article>', "utf-8")
        tab.goto(path.as_uri())
        return tab

    yield open_form
    assert not trouble


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_parameter_has_one_labelled_field_in_a_folded_form(name):
    page = BeautifulSoup(html(name), "html.parser")
    fields = page.select("input[name], select[name]")
    assert sorted(field["name"] for field in fields) == sorted(parameters(chapter(name)))
    assert all(page.find("label", {"for": f["id"]}).text == f["name"] for f in fields)
    assert not page.select("details[open]")
    assert len(page.select("form > .field")) <= 16


def test_the_main_parameters_come_first_and_so_does_any_that_a_run_set():
    def main(notebook):
        page = BeautifulSoup(html("pnn/yours", notebook), "html.parser")
        return [field["name"] for field in page.select("form > .field [name]")]

    notebook = chapter("pnn/yours")
    assert main(notebook)[:2] == ["table", "label"]
    assert "encoding" not in main(notebook)
    notebook.metadata.triptych["parameters"] = {"encoding": "big5"}
    assert "encoding" in main(notebook)


def is_allowed(parameter, text):
    try:
        parameter.parse(text)
    except InputError:
        return False
    return True


def test_the_form_allows_exactly_what_the_command_does(page):
    judge = """([name, texts]) => texts.map(text => {
        const input = document.querySelector(`[name=${name}]`);
        input.value = text;
        input.dispatchEvent(new Event("input", { bubbles: true }));
        return input.ariaInvalid === "false";
    })"""
    seen = set()
    for name in CHAPTERS:
        tab = page(name)
        for parameter in parameters(chapter(name)).values():
            if parameter.choices or parameter.takes_paths or parameter.allowed in seen:
                continue
            seen.add(parameter.allowed)
            verdicts = tab.evaluate(judge, [parameter.name, SPELLINGS])
            for text, verdict in zip(SPELLINGS, verdicts, strict=True):
                assert verdict == is_allowed(parameter, text), (name, parameter.name, text)
    assert len(seen) > 20


def test_the_command_that_is_copied_sets_the_values_that_were_typed(page):
    tab = page("pnn/yours")
    tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    label = "<b>it's</b> $HOME `x` 好"
    for name, text in {"label": label, "drop": "id, 007", "search": "", "repeats": "101"}.items():
        tab.fill(f"[name={name}]", text)
    tab.select_option("[name=header]", "false")
    copy = tab.get_by_role("button", name="Copy the command")
    copy.click()
    expect(tab.locator("[name=repeats]")).to_be_focused()
    assert "triptych run" not in tab.inner_text("pre")

    tab.fill("[name=repeats]", "1")
    copy.click()
    expect(tab.get_by_role("status")).to_have_text("Copied.")
    words = shlex.split(tab.evaluate("navigator.clipboard.readText()"))
    assert words[:3] == ["triptych", "run", "pnn/yours"]
    given = dict(zip(words[4::3], words[5::3], strict=True))
    values = parse_values(parameters(chapter("pnn/yours")), given)
    assert values == {"label": label, "drop": ["id", "007"], "search": [], "header": False}
    assert not tab.get_by_role("button", name="Run", exact=True).count()

    tab.get_by_role("button", name="Reset").click()
    assert tab.inner_text("pre") == "triptych run pnn/yours"


def test_chosen_corrections_join_those_of_the_run_and_can_be_taken_back(page):
    notebook = chapter("shreds/yours")
    notebook.metadata.triptych["parameters"] = {"join": [["a, 1", "007"]]}
    offers = [
        shlex.join(["-p", "join", """[["it's", 好 2]]"""]),
        shlex.join(["-p", "join", "[['a, 1', '007'], [b, c]]"]),
        "-p pages 2",
        "-p NAME VALUE",
        "-p pages many",
    ]
    codes = "".join(f'<p><code class="literal">{offer}</code></p>' for offer in offers)
    tab = page("shreds/yours", codes, notebook)
    first, second, pages = tab.locator("button.choice").all()

    def joins():
        return parameters(notebook)["join"].parse(tab.input_value("[name=join]"))

    for choice in (first, second, pages):
        choice.press("Enter")
        expect(choice).to_have_attribute("aria-pressed", "true")
    assert sorted(joins()) == [["a, 1", "007"], ["b", "c"], ["it's", "好 2"]]
    assert tab.input_value("[name=pages]") == "2"
    second.click()
    assert joins() == [["a, 1", "007"], ["it's", "好 2"]]
    tab.get_by_role("button", name="Go to the form").first.click()
    expect(tab.locator("[name=join]")).to_be_focused()
