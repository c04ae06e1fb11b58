"""Run a chapter over a product of parameter values, and do only what an earlier try left."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from operator import or_
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from triptych import ChapterError, InputError
from triptych.errors import unknown
from triptych.runner import catalogue, worker
from triptych.runner.inputs import Settings, short_names
from triptych.runner.parameters import Parameter, parameters, parse_values
from triptych.runner.pools import Pool
from triptych.runner.progress import Step
from triptych.runner.results import write_record
from triptych.runner.worker import Job

MAX_RUNS = 10_000
#: How many seconds a sweep waits for a new worker once its last has died.
WAIT_FOR_WORKER = 120

_RECORDS = "records"
_MARK = ".triptych-sweep"  # the empty file that tells a sweep's folder from any other


@dataclass
class Sweep:
    """The runs of a sweep by name, which of them are done, and why those that failed did."""

    chapter: str
    varied: list[str]
    jobs: dict[str, Job]
    folder: Path
    done: set[str] = field(init=False)
    failures: dict[str, BaseException] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.done = {run for run in self.jobs if self.claims(run) is not None}

    def record_path(self, run: str) -> Path:
        return self.folder / _RECORDS / f"{run}.json"

    def claims(self, run: str) -> dict[str, Any] | None:
        """Return a run's stored claims, or None if its record is absent, damaged or has none."""
        try:
            claims = json.loads(self.record_path(run).read_text(encoding="utf-8"))["claims"]
            return dict(claims) or None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def store(self, run: str, results: Mapping[str, Any]) -> None:
        write_record(results, self.record_path(run))
        self.done.add(run)

    def settle(self, run: str, future: Future[dict[str, Any]]) -> None:
        """Store a run that has ended, or note why it failed."""
        try:
            self.store(run, future.result())
        except (InputError, ChapterError) as error:
            self.failures[run] = error
        except Exception as error:  # of the cluster or the disk, and not of the chapter
            reason = "the scheduler went away" if future.cancelled() else repr(error)
            advice = f"The run was lost: {reason}. Repeat the command to carry on."
            self.failures[run] = ChapterError(advice)

    def make_folder(self) -> None:
        try:
            (self.folder / _RECORDS).mkdir(parents=True, exist_ok=True)
            (self.folder / _MARK).touch()
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from None

    def progress(self) -> tuple[float, str]:
        """Return the share of the runs that have ended, and the same in words."""
        ended = len(self.done) + len(self.failures)
        words = f"{ended:,} of {len(self.jobs):,} runs"
        if self.failures:
            words += f", {len(self.failures):,} failed"
        return ended / len(self.jobs), words


def plan(
    chapter: str, vary: Mapping[str, str], given: Mapping[str, Any], out: Path | None
) -> Sweep:
    """Check a sweep's arguments, and name each of its runs. Nothing is written."""
    path = catalogue.chapter_path(chapter)
    chapter = catalogue.chapter_name(path)
    known = parameters(catalogue.read(path))
    fixed = parse_values(known, {name: v for name, v in given.items() if name not in vary})
    choices = _choices(known, vary) | {name: [value] for name, value in fixed.items()}

    code = worker.code_checksum(chapter)
    versions = catalogue.versions()
    jobs = {}
    for settings in _combinations(known, choices):
        changed = {name: v for name, v in settings.shown.items() if not known[name].is_default(v)}
        run = _hash(chapter, code, versions, changed, settings.inputs)
        jobs[run] = Job(
            chapter=chapter, settings=settings, code=code, versions=versions, folder=str(Path.cwd())
        )
    out = out or Path("runs") / f"{chapter.replace('/', '-')}-sweep-{_hash(choices)[:6]}"
    is_in_use = out.is_file() or (out.is_dir() and any(out.iterdir()))
    if is_in_use and not (out / _MARK).exists():
        raise InputError(f"{out} is in use, and not by a sweep. Name a new folder.")
    return Sweep(chapter=chapter, varied=list(vary), jobs=jobs, folder=out)


def _choices(known: Mapping[str, Parameter], vary: Mapping[str, str]) -> dict[str, list[Any]]:
    for name in vary:
        if name not in known:
            raise unknown("parameter", name, known)
    typed = {name: known[name].split(text) for name, text in vary.items()}
    runs = math.prod(map(len, typed.values()))
    if runs > MAX_RUNS:
        raise InputError(f"That is {runs:,} runs, over the limit of {MAX_RUNS:,}. Vary less.")
    return {name: list(map(known[name].parse, values)) for name, values in typed.items()}


def _combinations(
    known: Mapping[str, Parameter], choices: Mapping[str, list[Any]]
) -> Iterator[Settings]:
    """Yield the settings of each run, having taken each file's checksum only once."""
    paths = []
    for name, values in choices.items():
        for value in values:
            paths += known[name].paths(value)
    names = short_names(paths)
    options = [
        [Settings.of(known, {name: value}, names) for value in values]
        for name, values in choices.items()
    ]
    for combination in product(*options):
        yield reduce(or_, combination)


def _hash(*things: Any) -> str:
    # The letter keeps a spreadsheet from reading a name such as 12e34 as a number.
    return "r" + hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()[:15]


def carry_out(sweep: Sweep, open_pool: AbstractContextManager[Pool], step: Step) -> None:
    """Make the runs that are left, storing each as it finishes."""
    left = [run for run in sweep.jobs if run not in sweep.done]
    if not left:
        return
    with open_pool as pool:
        sweep.make_folder()
        pending: dict[Future[dict[str, Any]], str] = {}
        finished: SimpleQueue[Future[dict[str, Any]]] = SimpleQueue()
        try:
            step(*sweep.progress())
            for run in left:
                future = pool.executor.submit(worker.compute, sweep.jobs[run])
                pending[future] = run
                future.add_done_callback(finished.put)
            while pending:
                future = _next_finished(finished, pool, sweep, step)
                sweep.settle(pending[future], future)
                del pending[future]
                step(*sweep.progress())
        finally:
            for future, run in pending.items():  # some may have finished as the interruption came
                if future.done() and not future.cancelled() and not future.exception():
                    sweep.store(run, future.result())


def _next_finished(
    finished: SimpleQueue[Future[dict[str, Any]]], pool: Pool, sweep: Sweep, step: Step
) -> Future[dict[str, Any]]:
    """Wait for a run to end. Dask would wait for ever, in silence, if it had no worker left."""
    seconds_without_workers = 0
    while seconds_without_workers < WAIT_FOR_WORKER:
        with suppress(Empty):
            return finished.get(timeout=1)
        done, stage = sweep.progress()
        if pool.has_workers():
            seconds_without_workers = 0
        else:
            seconds_without_workers += 1
            stage = f"The cluster has no worker left. Waiting {WAIT_FOR_WORKER} s for one to join"
        step(done, stage)
    raise ChapterError(
        "The cluster has no worker left. Start one, and repeat the command to carry on."
    )
