"""What the pages that compute nothing quote from the chapters' stored outputs."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise

from nbformat import NotebookNode

from _ext.markup import anchor
from triptych.report.claims import Claim, Statement, escape
from triptych.runner import catalogue

_FIELD_START = re.compile(r"\{(?P<name>[^{}:]+)")  # the "{x" of "{x:.1f}"


def claims(chapter: str, *words: str) -> str:
    """Return a sentence, filled from a chapter's stored claims."""
    return filled(" ".join(words), catalogue.claims(notebook(chapter))).markdown


def picture(chapter: str, name: str) -> str:
    """Return a chapter's stored figure, without its caption."""
    data = _picture_output(chapter, name).data
    alt = escape(data["text/plain"])
    address = "data:image/png;base64," + "".join(data["image/png"].split())
    label = labels(chapter, [name])[0]
    return f"[![{alt}]({address})](#{label})"


def _picture_output(chapter: str, name: str) -> NotebookNode:
    """Return the output that holds a figure, which is the one before its caption."""
    outputs = [output for cell in notebook(chapter).cells for output in cell.get("outputs", ())]
    for before, output in pairwise(outputs):
        statement = Statement.from_output(output)
        if statement and statement.kind == "caption" and statement.name == name:
            return before
    raise ValueError(f"{chapter} has no figure called {name!r}.")


@cache
def notebook(chapter: str) -> NotebookNode:
    return catalogue.read(catalogue.chapter_path(chapter))


def labels(chapter: str, exhibits: list[str]) -> list[str]:
    """Return the labels of the figures and tables that have these names."""
    names = [statement.name for statement in catalogue.statements(notebook(chapter).cells)]
    for exhibit in exhibits:
        if exhibit not in names:
            raise ValueError(f"{chapter} has no figure or table called {exhibit!r}.")
    return [anchor(chapter, position) for position, name in enumerate(names) if name in exhibits]


def filled(template: str, claims: Mapping[str, Claim]) -> Statement:
    """Return the statement that a template over the names of `claims` makes."""
    # By position, because str.format would read the dots in a table cell's name as attributes.
    names = list(dict.fromkeys(_FIELD_START.findall(template)))
    numbered = _FIELD_START.sub(lambda field: "{" + str(names.index(field["name"])), template)
    return Statement(numbered, {name: claims[name] for name in names})
