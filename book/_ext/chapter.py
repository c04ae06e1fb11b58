"""A chapter as its page shows it: statements as prose, the answer first, and how to rerun it."""

import re
import shlex
from collections.abc import Iterator
from itertools import count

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


def typeset(chapter: str, notebook: NotebookNode) -> NotebookNode:
    """Return the notebook with the cells of its page."""
    is_rerun = "chapter" in notebook.metadata.triptych
    said = [has_tag(cell, "answer") for cell in notebook.cells for _ in statements([cell])]
    targets = "".join(f"({anchor(chapter, i)})=\n" for i, in_answer in enumerate(said) if in_answer)
    box = f"{targets}::::{{admonition}} In short\n:class: tip\n\n{answer(notebook)}\n::::"
    footer = new_markdown_cell(_footer(chapter, notebook, is_rerun))
    top = opening(chapter, notebook) if is_rerun else []
    first, *body = _body(chapter, notebook)
    if is_rerun:
        title, _, question = first.source.partition("\n")
        question = re.sub('<p class="chinese".*', "", question)  # which is for the book's search
        top = [new_markdown_cell(f"{title}\n\n{box}"), *top]
        top.append(new_markdown_cell(f"## Introduction\n{question}"))
        for cell in (cell for cell in [*top, *body] if cell.cell_type == "markdown"):
            cell.source = _BOOK_LINK.sub(r"\1", cell.source)
        for figure in filter(None, (c.metadata.get("mystnb") for c in [*top, *body])):
            figure["figure"]["caption"] = _BOOK_LINK.sub(r"\1", figure["figure"]["caption"])
    else:
        top = [first, new_markdown_cell(box)]
    notebook.cells = [*top, *fold([*body, footer])]
    return notebook


def _body(chapter: str, notebook: NotebookNode) -> Iterator[NotebookNode]:
    labels = (anchor(chapter, position) for position in count())
    for cell in notebook.cells:
        shown = list(_lift_statements(cell, labels))
        if has_tag(cell, "parameters"):
            yield new_markdown_cell(_parameter_table(chapter, notebook))
        elif not any(has_tag(cell, tag) for tag in ("answer", "ranges", "injected-parameters")):
            yield from (cell, *shown)


def _lift_statements(cell: NotebookNode, labels: Iterator[str]) -> Iterator[NotebookNode]:
    """Take the statements out of a cell's outputs, as paragraphs, numbered tables and figures."""
    if cell.cell_type != "code":
        return
    outputs, cell.outputs, tags = cell.outputs, [], ["conclusion"] * has_tag(cell, "conclusion")
    for output in outputs:
        if (statement := Statement.from_output(output)) is None:
            cell.outputs.append(output)
            continue
        label, text = next(labels), statement.markdown
        if statement.kind == "caption":
            frames = (picture := cell.outputs.pop()).metadata.pop("frames", None)
            yield figure_cell(picture, text, label)
            if frames:
                yield new_markdown_cell(slider(statement, frames, label))
        elif statement.kind == "table":
            caption, _, table = text.rpartition("\n\n")
            table = unbroken(table)
            text = directive("table", " ".join(caption.split()), table)
            yield new_markdown_cell(f"({label})=\n{text}")
        elif statement.kind == "sentence":
            yield new_markdown_cell(f"({label})=\n{text}", metadata={"tags": tags})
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
    advice = (
        ("Edit a value in it, or add" if values else "Add")
        + f" `-p NAME VALUE` to set {'another' if values else 'a'}"
        + f" [parameter](#{anchor(chapter, 'parameters')})."
        + " Files are looked for in the folder that you stand in; give the path of any that is"
        " elsewhere."
        * bool(stored.get("inputs"))
        + f' Or <a class="notebook" href="{file}.ipynb" download>download the notebook</a> and'
        " edit that."
    )
    versions = version_list(stored["versions"] | {"triptych": __version__})
    return (
        f"## Rerun this chapter\n\n{fence}bash\n{command}\n{fence}\n\n{advice}\n\n"
        f"<small>Computed with {versions}.</small>"
    )
