"""One run of a sweep, on this machine or a Dask worker."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triptych
from triptych import DATA, ChapterError, InputError
from triptych.cores import ONE_THREAD
from triptych.report.show import NO_PICTURES_VARIABLE
from triptych.runner import catalogue
from triptych.runner.inputs import Settings, checksum
from triptych.runner.results import record

_stopping = threading.Event()


@dataclass(frozen=True, kw_only=True)
class Job:
    """A run to make, with the code, libraries and files that it must be made from."""

    chapter: str
    settings: Settings
    code: str
    versions: dict[str, str]
    folder: str  # where the reader stands


def code_checksum(chapter: str) -> str:
    """Return one checksum for the package's source, the book's data and a chapter's code."""
    cells = catalogue.read(catalogue.chapter_path(chapter)).cells
    digest = hashlib.sha256("\0".join(c.source for c in cells if c.cell_type == "code").encode())
    package = Path(triptych.__file__).parent
    source = [p for p in package.rglob("*.py") if "_book" not in p.relative_to(package).parts]
    data = filter(Path.is_file, DATA.glob("[!.]*"))
    for path in sorted(source, key=Path.as_posix) + sorted(data, key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))  # git on Windows adds the \r
    return digest.hexdigest()


def compute(job: Job) -> dict[str, Any]:
    """Return a run's record, or raise `InputError` or `ChapterError` with the reason in a line."""
    from triptych.runner.execute import execute  # slow, and a sweep with nothing left needs none

    folder = Path(job.folder if Path(job.folder).is_dir() else "")
    try:
        _check(job, folder)
        executed = execute(
            catalogue.read(catalogue.chapter_path(job.chapter)),
            job.settings.values,
            _unless_stopped,
            own_files=bool(job.settings.paths),
            # One thread, so that a run's sums round alike however many run beside it.
            variables=ONE_THREAD | {NO_PICTURES_VARIABLE: "1"},
            cwd=str(folder),
        )
    except (InputError, ChapterError) as error:
        one_line = " ".join(job.settings.without_paths(str(error)).split())
        raise type(error)(one_line) from None
    results = record(job.chapter, executed, job.settings)
    if not results["claims"]:
        raise ChapterError("The chapter ran, but made no claim.")
    return results


@contextmanager
def stopped() -> Iterator[None]:
    """Kill the runs that this process is making, and any that start in the meantime."""
    from triptych.runner import kernel

    _stopping.set()
    kernel.kill_all()
    try:
        yield
    finally:
        _stopping.clear()


def _unless_stopped(done: float, stage: str) -> None:
    if _stopping.is_set():
        raise ChapterError("The sweep was stopped.")


def _check(job: Job, folder: Path) -> None:
    if code_checksum(job.chapter) != job.code:
        raise ChapterError("The worker's code differs from the code that started the sweep.")
    here = catalogue.versions()
    for name, version in job.versions.items():
        if name != "python" and here.get(name) != version:
            raise ChapterError(f"The worker has {name} {here.get(name)}, and the sweep {version}.")
    for name, expected in job.settings.checksums.items():
        if not (folder / name).is_file():
            raise ChapterError(f"The worker cannot see {name}. Put it in a folder that all share.")
        if checksum(folder / name) != expected:
            raise ChapterError(f"The worker's {name} differs from the file that started the sweep.")
