"""The sections of the benchmarks page."""

import json

from _ext.markup import directive, unbroken, version_list
from triptych import ROOT
from triptych.report.claims import Claim, escape, markdown_table


def benchmarks(*names: str) -> str:
    """Return a section for each of these records in `benchmarks/results`."""
    blocks = []
    for name in names:
        record = json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_text("utf-8"))
        blocks += [f"(benchmark-{name})=\n### {record['title']}", record["method"]]
        for caption, rows in record["tables"].items():
            cells = ([format(Claim(value)) for value in row.values()] for row in rows)
            table = markdown_table(list(rows[0]), cells, numeric=True)
            blocks.append(directive("table", caption, unbroken(table), "benchmarks"))
        blocks.append(
            f"<small>Recorded on {record['date']} by `{record['command']}`, on"
            f" {escape(record['machine'])}, with {version_list(record['versions'])}.</small>"
        )
    return "\n\n".join(blocks)
