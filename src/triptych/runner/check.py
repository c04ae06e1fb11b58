"""The checks behind the book's promise: a lint of stored notebooks, and a comparison of claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from triptych.report.claims import Claim, Statement
from triptych.runner.catalogue import claims

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).use(dollarmath_plugin, double_inline=True)
_RESULT = re.compile(r"\d*\.\d+\s*%?|\d+\s*(?:[%％]|per ?cent)")
_EXEMPTION = re.compile(r"(?:nbval|pytest.validate).(?:skip|ignore.output)", re.IGNORECASE)


@dataclass(frozen=True)
class Comparison:
    """A claim as the book states it, and as it has just been computed."""

    name: str
    stated: Claim
    new: Claim
    in_table: bool  # or among the frames of a slider

    @property
    def holds(self) -> bool:
        return self.stated.agrees_with(self.new)


def typed_results(markdown: str) -> list[str]:
    """Return the decimals and percentages that stand outside maths and code.

    >>> typed_results("It scores 83% at $s = 0.3$, or `-p noise 0.3`, and 0.9 at best.")
    ['83%', '0.9']
    """
    paragraphs = (block.children or [] for block in _MARKDOWN.parse(markdown))
    prose = (
        "".join(t.content if t.type == "text" or t.nesting else "|" for t in tokens)
        for tokens in paragraphs
    )
    return [found.strip() for text in prose for found in _RESULT.findall(text)]


def lint(notebook: NotebookNode) -> list[str]:
    """Return what is wrong with a stored notebook, as far as can be told without running it."""
    try:
        found = claims(notebook)
    except ValueError as error:
        return [str(error)]
    problems = [
        f"Cell {number}: {problem}"
        for number, cell in enumerate(notebook.cells, start=1)
        for problem in _cell_problems(cell)
    ]
    return problems if found else ["The notebook stores no claim.", *problems[:1]]


def _cell_problems(cell: NotebookNode) -> Iterator[str]:
    typed = [cell.source] if cell.cell_type != "code" else []
    if cell.cell_type == "code" and cell.execution_count is None:
        yield "it has not been run. `triptych refresh` stores its outputs."
    if _EXEMPTION.search(f"{cell.source} {cell.metadata.get('tags')}"):
        yield "it is exempted from the comparison."
    for output in cell.get("outputs", ()):
        if output.output_type == "error" or output.get("name") == "stderr":
            yield f"it stores an error or a warning: {output.get('text') or output.get('evalue')}"
        if statement := Statement.from_output(output):
            if output.data.get("text/markdown") != statement.markdown:
                yield f"its stored text was edited; the stored claims say: {statement.markdown}"
            blank = replace(statement, claims=dict.fromkeys(statement.claims, Claim(None))).markdown
            # A table's row labels are settings such as 0.15, so only its caption is prose.
            typed.append(blank.rpartition("\n\n")[0] if statement.kind == "table" else blank)
    for result in (result for text in typed for result in typed_results(text)):
        yield f"{result} is typed into the text. Compute it, and show it with `state`."


def compare_statements(
    stated: Sequence[Statement], new: Sequence[Statement]
) -> tuple[list[Comparison], list[str]]:
    """Pair up the claims of a cell's stored and new statements, and say where they differ."""
    if len(stated) != len(new):
        return [], [f"The cell stores {len(stated)} statements, but now makes {len(new)}."]
    comparisons, problems = [], []
    for old, now in zip(stated, new, strict=True):
        if (old.template, old.slider, [*old.claims]) != (now.template, now.slider, [*now.claims]):
            problems.append(
                f"The wording has changed.\nStated: {old.markdown}\nNew: {now.markdown}"
            )
        comparisons += [
            Comparison(name, claim, now.claims[name], old.kind == "table" or bool(old.slider))
            for name, claim in old.claims.items()
            if name in now.claims
        ]
    problems += [
        f"{c.name} is stated as {c.stated.value!r} and is now {c.new.value!r}"
        f" (tolerance {min(c.stated.tolerance, c.new.tolerance):g})."
        for c in comparisons
        if not c.holds
    ]
    return comparisons, problems
