"""The page of a rerun's report: how its cells differ from those of a chapter in the book.

It opens with the answer, the chief figure, the files saved and the values used. It leaves out the
sections that have no result, and links to no other page. The frame around it is set by
`_templates/report.html`, and by the theme's options in `triptych.runner.build`.
"""

import math
import re
from collections.abc import Iterable
from itertools import pairwise, takewhile
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from _ext.chapter import answer_box, body_cells, footer_cell
from _ext.citations import reference
from _ext.controls import fold
from _ext.markup import anchor, figure_cell
from triptych import __version__
from triptych.report.claims import Statement, counted, escape, markdown_table
from triptych.runner import catalogue
from triptych.runner.answer import agreement, answer, summary
from triptych.runner.parameters import as_argument, parameters
from triptych.runner.results import RESULTS

#: A Markdown link to another page of the book, which a rerun's folder does not hold.
_BOOK_LINK = re.compile(r"\[([^\]]+)\]\((?!https?:)[^)\s]+\.(?:ipynb|md)(?:#[^)\s]*)?\)")

_WHERE_FILES_ARE = (
    "Files are looked for in the folder that you stand in; give the path of any that is elsewhere."
)


def typeset(chapter: str, rerun: NotebookNode) -> NotebookNode:
    """Return a rerun's notebook with the cells of its report."""
    top = _top(chapter, rerun)  # before `body_cells` takes the statements out
    _, *body = body_cells(chapter, rerun, left_out=_without_a_result(rerun.cells))
    _unlink([*top, *body])
    note = _WHERE_FILES_ARE if rerun.metadata.triptych["inputs"] else ""
    footer = footer_cell(chapter, rerun, file=_notebook_file(chapter), note=note)
    rerun.cells = [*top, *fold([*body, footer]), _citing(chapter, rerun)]
    return rerun


def _citing(chapter: str, rerun: NotebookNode) -> NotebookNode:
    """Return the last section: how to cite this run, and how anyone can check it."""
    known = parameters(rerun)
    stored = rerun.metadata.triptych
    source = f"{reference()}, chapter `{chapter}`"
    changed = ", ".join(
        f"`{name}` {escape(as_argument(value))}" for name, value in stored["parameters"].items()
    )
    files = [name for name, value in stored["parameters"].items() if known[name].path_texts(value)]
    command = " ".join(["triptych verify .", *(f"-p {name} PATH" for name in files)])
    advice = (
        " Your files are not in this folder, so pass them on too. `PATH` says where each now is,"
        " and its checksum must be the recorded one."
    )
    return new_markdown_cell(
        "## Cite and check this run\n\n"
        f"> {source}, rerun with {changed or 'the default values'}.\n\n"
        f"Keep this folder with your work. Anyone who has Triptych {__version__} can recompute"
        f" every result in `{RESULTS}`, with this command in the folder.{advice if files else ''}"
        f"\n\n```bash\n{command}\n```"
    )


def _notebook_file(chapter: str) -> str:
    """Return the name of a rerun's notebook, which lies beside its page."""
    return f"{Path(chapter).name}.ipynb"


def _top(chapter: str, rerun: NotebookNode) -> list[NotebookNode]:
    """Return what a report has above the chapter's sections."""
    title, _, question = rerun.cells[0].source.partition("\n")
    question = re.sub('<p class="chinese".*', "", question)  # which is for the book's search
    sections = [_files(chapter, rerun), _values(chapter, rerun)]
    # On a reader's files, the book's results are about other data, and so is its question.
    if not rerun.metadata.triptych["inputs"]:
        sections.append(_against(catalogue.read(catalogue.chapter_path(chapter)), rerun))
        sections.append(f"## Introduction\n{question}")
    return [
        new_markdown_cell(f"{title}\n\n{answer_box(chapter, rerun)}"),
        *_chief_figures(rerun)[:1],
        *map(new_markdown_cell, sections),
    ]


def _chief_figures(rerun: NotebookNode) -> list[NotebookNode]:
    outputs = [output for cell in rerun.cells for output in cell.get("outputs", ())]
    return [
        figure_cell(picture, caption.markdown)
        for picture, output in pairwise(outputs)
        if (caption := Statement.from_output(output)) and caption.chief
    ]


def _files(chapter: str, rerun: NotebookNode) -> str:
    left = dict.fromkeys(rerun.metadata.triptych["files"])
    said = list(catalogue.statements(rerun.cells))

    def link(file: str, text: str = "") -> str:
        left.pop(file, None)
        return f'<a href="{file}">{escape(text or file)}</a>'

    lines = [f"{link(s.name)}: {s.markdown}" for s in said if s.kind == "file"]
    figures = [
        f"{link(f'{s.name}.png')} ({link(f'{s.name}.pdf', 'PDF')})"
        for s in said
        if s.kind == "caption"
    ]
    tables = [link(f"{s.name}.csv") for s in said if s.kind == "table"]
    others = [link(file) for file in list(left)]
    for kind, links in (("Figures", figures), ("Tables", tables), ("Other files", others)):
        if links:
            lines.append(f"{kind}: {', '.join(links)}.")
    lines.append(
        f"{link(RESULTS)} has every result unrounded, and {link(_notebook_file(chapter))}"
        " is the notebook as it ran."
    )
    return "## Files saved\n\n" + "\n".join(f"- {line}" for line in lines)


def _values(chapter: str, rerun: NotebookNode) -> str:
    known = parameters(rerun)
    values = rerun.metadata.triptych["parameters"]
    rows = [
        [f"`{name}`", *(escape(as_argument(x)) for x in (value, known[name].default))]
        for name, value in values.items()
    ]
    rest = ", ".join(
        f"`{name}` {escape(as_argument(p.default))}"
        for name, p in known.items()
        if name not in values and p.default not in (None, [])
    )
    blocks = ["## Values used"]
    if rows:
        blocks.append(markdown_table(["Parameter", "This run", "Default"], rows))
    if ignored := rerun.metadata.triptych["ignored"]:
        counts = ", ".join(_count(number, kind) for kind, number in sorted(ignored.items()))
        blocks.append(f"Also in your folder, and not read: {counts}.")
    defaults = f"Left at their defaults: {rest}. " if rest else ""
    blocks.append(
        f"{defaults}[The form](#{anchor(chapter, 'parameters')}) explains each, and lets you change"
        " them. The [command that repeats this run](#rerun-this-chapter) is at the end."
    )
    return "\n\n".join(blocks)


def _count(number: int, kind: str) -> str:
    return escape(counted(number, kind if kind == "subfolder" else f"{kind} file"))


def _against(book: NotebookNode, rerun: NotebookNode) -> str:
    """Set the book's words beside this run's, for each cell in which a result differs."""
    agrees = agreement(book, rerun)
    blocks = ["## What changed against the book", summary(agrees)]
    if all(agrees.values()):
        return "\n\n".join(blocks)
    blocks[-1] += " At the default values, the book's answer is:"
    blocks.append("> " + answer(book).replace("\n", "\n> "))
    ours = {cell.id: cell for cell in rerun.cells}
    pairs = []
    for cell in book.cells:
        if catalogue.has_tag(cell, "answer"):
            continue
        then = list(catalogue.statements([cell]))
        now = list(catalogue.statements([ours[cell.id]]))
        if not all(agrees.get(name, True) for s in then + now for name in s.claims):
            pairs.append(f"**Book.** {_words(then)}\n\n**This run.** {_words(now)}")
    if pairs:
        body = "\n\n<hr>\n\n".join(pairs)
        blocks.append(f"::::{{dropdown}} The other passages that differ\n{body}\n::::")
    return "\n\n".join(blocks)


def _words(said: Iterable[Statement]) -> str:
    return "\n\n".join(s.markdown for s in said if s.kind != "file") or "Nothing is said here."


def _without_a_result(cells: list[NotebookNode]) -> set[str]:
    """Return the ids of the cells in each section that is tagged `if-result`, and shows none."""
    ids: set[str] = set()
    for start, cell in enumerate(cells):
        if catalogue.has_tag(cell, "if-result"):
            section = _section(cells[start:])
            said = catalogue.statements(
                other for other in section if not catalogue.has_tag(other, "answer")
            )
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
