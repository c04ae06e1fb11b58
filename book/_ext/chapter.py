"""A chapter as its page shows it: statements as prose, the answer first, and how to rerun it.

`report_page` makes the page of a rerun from the same parts.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from itertools import count

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from _ext.controls import fold, slider
from _ext.form import form
from _ext.markup import anchor, directive, figure_cell, unbroken, version_list
from triptych import __version__
from triptych.report.claims import Statement
from triptych.runner.answer import answer
from triptych.runner.catalogue import has_tag, statements
from triptych.runner.parameters import as_argument

_NOT_SHOWN = ("answer", "ranges", "injected-parameters")


def typeset(chapter: str, notebook: NotebookNode) -> NotebookNode:
    """Return the notebook with the cells of its page in the book."""
    box = new_markdown_cell(answer_box(chapter, notebook))
    first, *body = body_cells(chapter, notebook)
    footer = footer_cell(chapter, notebook, file=f"../../_sources/notebooks/{chapter}.ipynb")
    notebook.cells = [first, box, *fold([*body, footer])]
    return notebook


def answer_box(chapter: str, notebook: NotebookNode) -> str:
    """Return the answer in its box, which is where links to its statements lead."""
    in_answer = [has_tag(cell, "answer") for cell in notebook.cells for _ in statements([cell])]
    targets = "".join(f"({anchor(chapter, i)})=\n" for i, is_in in enumerate(in_answer) if is_in)
    return f"{targets}::::{{admonition}} In short\n:class: tip\n\n{answer(notebook)}\n::::"


def body_cells(
    chapter: str, notebook: NotebookNode, left_out: Collection[str] = ()
) -> Iterator[NotebookNode]:
    """Yield the cells to show, but for the ids `left_out`. The notebook loses its statements."""
    labels = (anchor(chapter, position) for position in count())
    for cell in notebook.cells:
        shown = list(_lift_statements(cell, labels))  # which numbers those that are left out too
        if cell.id in left_out or any(has_tag(cell, tag) for tag in _NOT_SHOWN):
            continue
        if has_tag(cell, "parameters"):
            yield new_markdown_cell(form(chapter, notebook))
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


def footer_cell(chapter: str, notebook: NotebookNode, *, file: str, note: str = "") -> NotebookNode:
    """Return the rerun command with any `note`, a link to the notebook's `file`, and versions."""
    stored = notebook.metadata.triptych
    values = stored.get("parameters", {})
    options = [word for name, value in values.items() for word in ("-p", name, as_argument(value))]
    command = shlex.join(["triptych", "run", chapter, *options])
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    link = f"[form](#{anchor(chapter, 'parameters')})"
    advice = f"To set a parameter, use the {link}, or add `-p NAME VALUE`."
    if note:
        advice += f" {note}"
    download = f'<a class="notebook" href="{file}" download>download the notebook</a>'
    advice += f" Or {download} and edit that."
    versions = version_list(stored["versions"] | {"triptych": __version__})
    return new_markdown_cell(
        f"## Rerun this chapter\n\n{fence}bash\n{command}\n{fence}\n\n{advice}\n\n"
        f"<small>Computed with {versions}.</small>"
    )
