"""What follows the answer at the top of a rerun's page: its figure, files and values."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from _ext.markup import anchor, figure_cell
from triptych.report.claims import Statement, counted, escape, markdown_table
from triptych.runner import catalogue
from triptych.runner.answer import agreement, answer, summary
from triptych.runner.parameters import as_argument, parameters
from triptych.runner.results import RESULTS


def opening(chapter: str, rerun: NotebookNode) -> list[NotebookNode]:
    sections = [_files(chapter, rerun), _values(chapter, rerun)]
    if not rerun.metadata.triptych["inputs"]:  # or the book's results are about other data
        sections.append(_against(catalogue.read(catalogue.chapter_path(chapter)), rerun))
    outputs = [output for cell in rerun.cells for output in cell.get("outputs", ())]
    chief = [
        figure_cell(picture, caption.markdown)
        for picture, output in pairwise(outputs)
        if (caption := Statement.from_output(output)) and caption.chief
    ]
    return [*chief[:1], *map(new_markdown_cell, sections)]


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
        f"{link(RESULTS)} has every result unrounded, and {link(Path(chapter).name + '.ipynb')}"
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
        f"{defaults}[Parameters](#{anchor(chapter, 'parameters')}) says what each means, and the"
        " [command that repeats this run](#rerun-this-chapter) is at the end."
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
