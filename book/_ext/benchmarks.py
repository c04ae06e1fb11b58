"""The sections of the benchmarks page."""

import json
from typing import Any

from _ext.markup import directive, unbroken, version_list
from triptych import ROOT
from triptych.report.claims import Claim, escape, markdown_table


def benchmarks(*names: str) -> str:
    """Return a section for each of these records in `benchmarks/results`."""
    return "\n\n".join(map(_section, names))


def _section(name: str) -> str:
    path = ROOT / "benchmarks" / "results" / f"{name}.json"
    record = json.loads(path.read_text(encoding="utf-8"))
    heading = f"(benchmark-{name})=\n### {record['title']}"
    tables = [_table(caption, rows) for caption, rows in record["tables"].items()]
    footer = (
        f"<small>Recorded on {record['date']} by `{record['command']}`, on"
        f" {escape(record['machine'])}, with {version_list(record['versions'])}.</small>"
    )
    return "\n\n".join([heading, record["method"], *tables, footer])


def _table(caption: str, rows: list[dict[str, Any]]) -> str:
    # As claims, the values are printed as a chapter would print them.
    cells = [[format(Claim(value)) for value in row.values()] for row in rows]
    table = markdown_table(list(rows[0]), cells, numeric=True)
    return directive("table", caption, unbroken(table), css_class="benchmarks")
