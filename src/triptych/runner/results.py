"""The record of one run, as `results.json` and a sweep's folder hold it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from pydantic import BaseModel, ConfigDict, ValidationError

from triptych import InputError
from triptych.report.claims import Value
from triptych.runner import catalogue
from triptych.runner.inputs import Settings
from triptych.runner.parameters import parameters

RESULTS = "results.json"
RESULTS_FORMAT = 1


class Record(BaseModel):
    """A `results.json`, read back. Every release so far has written these keys."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    format: int
    chapter: str
    parameters: dict[str, Any]
    claims: dict[str, Value]
    versions: dict[str, str]
    inputs: dict[str, str]


def read_record(folder: Path) -> Record:
    """Return the record in a run's folder, or say why it has none that can be used."""
    path = folder / RESULTS
    if not path.is_file():
        raise InputError(f"{folder} has no {RESULTS}, so it is not the folder of a finished run.")
    try:
        found = Record.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{key}: " for key in first["loc"][:2])
        raise InputError(f"{path} is not the record of a run. {where}{first['msg']}.") from None
    if found.format != RESULTS_FORMAT:
        raise InputError(f"{path} is in format {found.format}. Install the version that wrote it.")
    return found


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
