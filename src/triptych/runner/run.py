"""Rerun a chapter with a reader's parameters, into a folder of its own."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from triptych import ChapterError, InputError
from triptych.report.outputs import FOLDER_VARIABLE
from triptych.runner import catalogue
from triptych.runner.build import build_page, jupyter_book
from triptych.runner.inputs import Settings
from triptych.runner.parameters import parameters, parse_values
from triptych.runner.progress import Step
from triptych.runner.results import RESULTS, record, write_record

#: The share of the progress bar that the chapter takes. Rendering its page takes the rest.
_COMPUTING = 0.8


@dataclass(frozen=True, kw_only=True)
class Run:
    """A finished run."""

    folder: Path
    #: The chapter as the book has it, and as it ran.
    book: NotebookNode
    rerun: NotebookNode
    settings: Settings
    #: Python's warnings, which name files and so are for the terminal alone.
    warnings: str
    #: Why there is no index.html, if there is none. Everything else is saved all the same.
    page_failure: ChapterError | OSError | None


def run(chapter: str, given: Mapping[str, Any], out: Path | None, step: Step) -> Run:
    """Run a chapter with the `given` values, and write its report."""
    path = catalogue.chapter_path(chapter)
    name = catalogue.chapter_name(path)
    book = catalogue.read(path)
    known = parameters(book)
    values = {k: v for k, v in parse_values(known, given).items() if not known[k].is_default(v)}
    settings = Settings.of(known, values)
    out = out or _next_folder(name)

    with _staged(out) as folder, jupyter_book({}) as build:
        from triptych.runner.execute import execute  # slow, so after the checks

        rerun = execute(
            book,
            values,
            lambda done, stage: step(_COMPUTING * done, stage),
            own_files=bool(settings.paths),
            variables={FOLDER_VARIABLE: str(folder)},
        )
        warnings = _take_warnings(rerun)
        _show_recorded_values(rerun, settings)
        rerun.metadata["triptych"] |= {
            "chapter": name,
            "parameters": settings.shown,
            "inputs": list(settings.paths.values()),
            "ignored": settings.ignored_by_type(),
            "files": sorted(file.name for file in folder.iterdir()),
        }
        catalogue.write(rerun, folder / path.name)
        write_record(record(name, rerun, settings), folder / RESULTS)

        step(_COMPUTING, "Rendering the page")
        page_failure: ChapterError | OSError | None = None
        try:
            build_page(build, folder / path.name)
        except (ChapterError, OSError) as error:
            page_failure = error
    return Run(
        folder=out,
        book=book,
        rerun=rerun,
        settings=settings,
        warnings=warnings,
        page_failure=page_failure,
    )


def _take_warnings(rerun: NotebookNode) -> str:
    """Take the warnings out of a notebook's outputs, and return them."""
    warnings = ""
    for cell in rerun.cells:
        if cell.cell_type == "code":
            warnings += "".join(o.text for o in cell.outputs if o.get("name") == "stderr")
            cell.outputs = [o for o in cell.outputs if o.get("name") != "stderr"]
    return warnings


def _show_recorded_values(rerun: NotebookNode, settings: Settings) -> None:
    """Rewrite the cell in which papermill set the values, since it has their whole paths."""
    # With `repr`, since papermill spells Chinese as escape codes, which no one can check.
    lines = [f"{name} = {value!r}" for name, value in settings.shown.items()]
    for cell in rerun.cells:
        if catalogue.has_tag(cell, "injected-parameters"):
            cell.source = "\n".join(["# Set for this run", *lines])


def _next_folder(chapter: str) -> Path:
    folders = (Path("runs") / f"{chapter.replace('/', '-')}-{n}" for n in count(1))
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def _staged(out: Path) -> Iterator[Path]:
    """Yield a folder whose contents move into `out` only if the work succeeds."""
    staging = out.absolute() / "incomplete"
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is in use, and no run overwrites anything. Name a new folder.")
        created = [folder for folder in staging.parents if not folder.exists()]
        staging.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from None
    try:
        yield staging
        # results.json comes last: a folder that has it has every result.
        for item in sorted(staging.iterdir(), key=lambda item: item.name == RESULTS):
            item.rename(out / item.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):  # only an empty folder can be removed
            for folder in created:
                folder.rmdir()
