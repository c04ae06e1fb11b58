"""A chapter as its page shows it: statements as prose, the answer first, and how to rerun it."""

import math
import re
import shlex
from collections.abc import Iterator
from itertools import count, takewhile

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from _ext.controls import fold, slider
from _ext.markup import anchor, directive, figure_cell, unbroken, version_list
from _ext.opening import opening
from triptych import __version__
from triptych.report.claims import Statement, escape, markdown_table
from triptych.runner.answer import answer
from triptych.runner.catalogue import has_tag, statements
from triptych.runner.parameters import as_argument, parameters

#: A Markdown link to another page of the book, which a rerun's folder does not hold.
_BOOK_LINK = re.compile(r"\[([^\]]+)\]\((?!https?:)[^)\s]+\.(?:ipynb|md)(?:#[^)\s]*)?\)")

_NOT_SHOWN = ("answer", "ranges", "injected-parameters")


def typeset(chapter: str, notebook: NotebookNode) -> NotebookNode:
    """Return the notebook with the cells of its page, in the book or in a rerun's report."""
    is_rerun = "chapter" in notebook.metadata.triptych
    box = _answer_box(chapter, notebook)
    footer = new_markdown_cell(_footer(chapter, notebook, is_rerun))
    if is_rerun:
        top = _report_top(chapter, notebook, box)
        _, *body = _body(chapter, notebook, left_out=_without_a_result(notebook.cells))
        _unlink([*top, *body])
    else:
        first, *body = _body(chapter, notebook, left_out=set())
        top = [first, new_markdown_cell(box)]
    notebook.cells = [*top, *fold([*body, footer])]
    return notebook


def _answer_box(chapter: str, notebook: NotebookNode) -> str:
    """Return the answer in its box, which is where links to its statements lead."""
    in_answer = [has_tag(cell, "answer") for cell in notebook.cells for _ in statements([cell])]
    targets = "".join(f"({anchor(chapter, i)})=\n" for i, is_in in enumerate(in_answer) if is_in)
    return f"{targets}::::{{admonition}} In short\n:class: tip\n\n{answer(notebook)}\n::::"


def _report_top(chapter: str, notebook: NotebookNode, box: str) -> list[NotebookNode]:
    """Return what a report has above the chapter's sections."""
    title, _, question = notebook.cells[0].source.partition("\n")
    question = re.sub('<p class="chinese".*', "", question)  # which is for the book's search
    top = [new_markdown_cell(f"{title}\n\n{box}"), *opening(chapter, notebook)]
    if question.strip():
        top.append(new_markdown_cell(f"## Introduction\n{question}"))
    return top


def _without_a_result(cells: list[NotebookNode]) -> set[str]:
    """Return the ids of the cells in each section that is tagged `if-result`, and shows none."""
    ids: set[str] = set()
    for start, cell in enumerate(cells):
        if has_tag(cell, "if-result"):
            section = _section(cells[start:])
            said = statements(other for other in section if not has_tag(other, "answer"))
            if all(statement.kind == "file" for statement in said):  # which the top lists
                ids.update(other.id for other in section)
    return ids


def _section(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return the cells from the first, a heading, up to the next of the same or a higher level."""
    heading, *rest = cells
    return [heading, *takewhile(lambda cell: _level(cell) > _level(heading), rest)]


def _level(cell: NotebookNode) -> float:
    """Return the level of the heading with which a cell begins, or infinity if there is none."""
    marks = re.match("#+(?= )", cell.source)
    return len(marks[0]) if marks and cell.cell_type == "markdown" else math.inf


def _unlink(cells: list[NotebookNode]) -> None:
    """Turn links to the book's other pages into plain text."""
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = _BOOK_LINK.sub(r"\1", cell.source)
        elif "mystnb" in cell.metadata:
            figure = cell.metadata["mystnb"]["figure"]
            figure["caption"] = _BOOK_LINK.sub(r"\1", figure["caption"])


def _body(chapter: str, notebook: NotebookNode, left_out: set[str]) -> Iterator[NotebookNode]:
    labels = (anchor(chapter, position) for position in count())
    for cell in notebook.cells:
        shown = list(_lift_statements(cell, labels))  # which numbers those that are left out too
        if cell.id in left_out or any(has_tag(cell, tag) for tag in _NOT_SHOWN):
            continue
        if has_tag(cell, "parameters"):
            yield new_markdown_cell(_parameter_table(chapter, notebook))
        else:
            yield cell
            yield from shown


def _lift_statements(cell: NotebookNode, labels: Iterator[str]) -> Iterator[NotebookNode]:
    """Take the statements out of a cell's outputs, as paragraphs, numbered tables and figures."""
    if cell.cell_type != "code":
        return
    outputs = cell.outputs
    cell.outputs = []
    tags = ["conclusion"] if has_tag(cell, "conclusion") else []
    for output in outputs:
        statement = Statement.from_output(output)
        if statement is None:
            cell.outputs.append(output)
            continue
        label = next(labels)
        if statement.kind == "caption":
            picture = cell.outputs.pop()
            frames = picture.metadata.pop("frames", None)
            yield figure_cell(picture, statement.markdown, label)
            if frames:
                yield new_markdown_cell(slider(statement, frames, label))
        elif statement.kind == "table":
            caption, _, table = statement.markdown.rpartition("\n\n")
            text = directive("table", " ".join(caption.split()), unbroken(table))
            yield new_markdown_cell(f"({label})=\n{text}")
        elif statement.kind == "sentence":
            yield new_markdown_cell(f"({label})=\n{statement.markdown}", metadata={"tags": tags})
            tags = []  # The cell's first sentence is its conclusion.


def _parameter_table(chapter: str, notebook: NotebookNode) -> str:
    values = notebook.metadata.triptych.get("parameters", {})
    rows = [
        [
            f"`{p.name}`",
            escape(as_argument(values.get(p.name, p.default))),
            f"{p.help} <small>Allowed: {p.allowed}.</small>",
        ]
        for p in parameters(notebook).values()
    ]
    table = markdown_table(["Parameter", "Value", "Meaning"], rows)
    return f"({anchor(chapter, 'parameters')})=\n:::{{div}} parameters\n{table}\n:::"


def _footer(chapter: str, notebook: NotebookNode, is_rerun: bool) -> str:
    """Return a chapter's rerun command, and the versions that computed it."""
    stored = notebook.metadata.triptych
    values = stored.get("parameters", {})
    options = [word for name, value in values.items() for word in ("-p", name, as_argument(value))]
    command = shlex.join(["triptych", "run", chapter, *options])
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    # A rerun's notebook lies beside its page.
    file = chapter.split("/")[1] if is_rerun else f"../../_sources/notebooks/{chapter}"
    link = f"[parameter](#{anchor(chapter, 'parameters')})"
    if values:
        advice = f"Edit a value in it, or add `-p NAME VALUE` to set another {link}."
    else:
        advice = f"Add `-p NAME VALUE` to set a {link}."
    if stored.get("inputs"):
        advice += (
            " Files are looked for in the folder that you stand in; give the path of any that is"
            " elsewhere."
        )
    download = f'<a class="notebook" href="{file}.ipynb" download>download the notebook</a>'
    advice += f" Or {download} and edit that."
    versions = version_list(stored["versions"] | {"triptych": __version__})
    return (
        f"## Rerun this chapter\n\n{fence}bash\n{command}\n{fence}\n\n{advice}\n\n"
        f"<small>Computed with {versions}.</small>"
    )
