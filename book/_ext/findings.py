"""The tables of the findings page."""

from collections import Counter

from _ext import stored
from _ext.markup import anchor, directive
from _ext.verdicts import Reported, reported, sections
from triptych.report.claims import escape, markdown_table
from triptych.runner import catalogue

_BEST_FIRST = "table", "caption", "sentence"
_BADGES = {"reproduced": "success", "partly reproduced": "warning", "not reproduced": "danger"}


def findings(study: str) -> str:
    """Return a table that sets a source's figures beside the stored claims."""
    rows = [_finding(entry) for entry in reported() if entry.chapter.startswith(f"{study}/")]
    verdicts = sorted(Counter(verdict for verdict, _ in rows).items(), reverse=True)
    table = markdown_table(["The source reports", "We measure", "Verdict"], (r for _, r in rows))
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts)
    return f"Of {len(rows)} statements: {tally}.\n\n" + directive("table", "", table, "findings")


def _finding(entry: Reported) -> tuple[str, list[str]]:
    claims = catalogue.claims(stored.notebook(entry.chapter))
    verdict = entry.judge(claims)
    rule = f"Rule: {entry.criterion()}. {entry.scope(claims)}" if entry.rule else ""
    return verdict, [
        f"{entry.figure} <small>Section {entry.section}</small>",
        f"{entry.measured(claims).markdown} <small>{entry.note}</small>"
        f" <small>See {_evidence(entry)}</small>",
        f"{{bdg-{_BADGES.get(verdict, 'primary')}-line}}`{verdict}` <small>{rule.strip()}</small>",
    ]


def _evidence(entry: Reported) -> str:
    """Return a link to the table or figure that shows a claim, or else to the passage."""
    notebook = stored.notebook(entry.chapter)
    in_body = [
        (statement, anchor(entry.chapter, position))
        for position, (cell, statement) in enumerate(
            (cell, statement)
            for cell in notebook.cells
            for statement in catalogue.statements([cell])
        )
        if not catalogue.has_tag(cell, "answer")
    ]
    shown = [
        (statement, label)
        for statement, label in in_body
        if (statement.name == entry.exhibit if entry.exhibit else entry.claim in statement.claims)
    ]
    if not shown:
        raise ValueError(f"Only the answer of {entry.chapter} has {entry.claim}; name an exhibit.")
    statement, label = min(shown, key=lambda pair: _BEST_FIRST.index(pair[0].kind))
    link = f"[the passage](#{label})" if statement.kind == "sentence" else f"{{numref}}`{label}`"
    return f"{link} in {entry.chapter}."


def source_map(study: str) -> str:
    """Return a table that leads from each section of a source to our chapter and figures."""
    rows = [
        [
            escape(entry.section),
            f"{entry.topic} <small>{entry.note}</small>",
            f"[](/notebooks/{entry.chapter}.ipynb) <small>"
            + ", ".join(
                f"{{numref}}`{label}`" for label in stored.labels(entry.chapter, entry.exhibits)
            )
            + "</small>",
        ]
        for entry in sections()
        if entry.chapter.startswith(f"{study}/")
    ]
    table = markdown_table(["Section", "Subject", "In this book"], rows)
    return directive("table", "", table, "sections")
