"""The record of one run, as `results.json` and a sweep's folder hold it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from triptych.runner import catalogue
from triptych.runner.inputs import Settings
from triptych.runner.parameters import parameters

RESULTS = "results.json"
RESULTS_FORMAT = 1


def record(chapter: str, executed: NotebookNode, settings: Settings) -> dict[str, Any]:
    """Return the record of a chapter that has just run with these settings."""
    known = parameters(executed)
    claims = catalogue.claims(executed)
    return {
        "format": RESULTS_FORMAT,
        "chapter": chapter,
        "parameters": {name: settings.shown.get(name, p.default) for name, p in known.items()},
        "claims": {name: claim.value for name, claim in claims.items() if name not in known},
        "versions": executed.metadata["triptych"]["versions"],
        "inputs": settings.inputs,
    }


def write_record(results: Mapping[str, Any], path: Path) -> None:
    """Write a record so that, whenever the program stops, `path` is whole or absent."""
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    draft.replace(path)
