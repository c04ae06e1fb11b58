"""Run a chapter over a product of parameter values, and do only what an earlier try left."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from operator import or_
from pathlib import Path
from typing import Any

from triptych import ChapterError, InputError
from triptych.errors import unknown
from triptych.runner import catalogue, worker
from triptych.runner.inputs import Settings, short_names
from triptych.runner.parameters import Parameter, parameters, parse_values
from triptych.runner.progress import Step
from triptych.runner.results import write_record
from triptych.runner.worker import Job

MAX_RUNS = 10_000
_RECORDS, _MARK = "records", ".triptych-sweep"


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


def plan(
    chapter: str, vary: Mapping[str, str], given: Mapping[str, Any], out: Path | None
) -> Sweep:
    """Check a sweep's arguments, and name each of its runs. Nothing is written."""
    path = catalogue.chapter_path(chapter)
    chapter, known = catalogue.chapter_name(path), parameters(catalogue.read(path))
    fixed = parse_values(known, {name: v for name, v in given.items() if name not in vary})
    choices = _choices(known, vary) | {name: [value] for name, value in fixed.items()}
    names = short_names(p for n, vs in choices.items() for v in vs for p in known[n].paths(v))
    options = [[Settings.of(known, {name: v}, names) for v in choices[name]] for name in choices]

    code, versions = worker.code_checksum(chapter), catalogue.versions()
    jobs = {}
    for combination in product(*options):
        settings = reduce(or_, combination)
        changed = {name: v for name, v in settings.shown.items() if not known[name].is_default(v)}
        run = _hash(chapter, code, versions, changed, settings.inputs)
        jobs[run] = Job(chapter, settings, code, versions, str(Path.cwd()))
    out = out or Path("runs") / f"{chapter.replace('/', '-')}-sweep-{_hash(choices)[:6]}"
    if out.exists() and not (out / _MARK).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is in use, and not by a sweep. Name a new folder.")
    return Sweep(chapter, list(vary), jobs, out)


def _choices(known: Mapping[str, Parameter], vary: Mapping[str, str]) -> dict[str, list[Any]]:
    for name in vary.keys() - known:
        raise unknown("parameter", name, known)
    typed = {name: known[name].split(text) for name, text in vary.items()}
    if (runs := math.prod(map(len, typed.values()))) > MAX_RUNS:
        raise InputError(f"That is {runs:,} runs, over the limit of {MAX_RUNS:,}. Vary less.")
    return {name: list(map(known[name].parse, values)) for name, values in typed.items()}


def _hash(*things: Any) -> str:
    # The letter keeps a spreadsheet from reading a name such as 12e34 as a number.
    return "r" + hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()[:15]


def carry_out(sweep: Sweep, executor: AbstractContextManager[Executor], step: Step) -> None:
    """Make the runs that are left, storing each as it finishes."""
    if not (left := [run for run in sweep.jobs if run not in sweep.done]):
        return
    with executor as pool:
        try:
            (sweep.folder / _RECORDS).mkdir(parents=True, exist_ok=True)
            (sweep.folder / _MARK).touch()
        except OSError as error:
            raise InputError(f"Cannot write to {sweep.folder}: {error.strerror}.") from None
        runs: dict[Future[dict[str, Any]], str] = {}
        total = len(sweep.jobs)

        def report() -> None:
            done = len(sweep.done) + len(sweep.failures)
            failed = f", {len(sweep.failures):,} failed" * bool(sweep.failures)
            step(done / total, f"{done:,} of {total:,} runs{failed}")

        try:
            report()
            runs.update((pool.submit(worker.compute, sweep.jobs[run]), run) for run in left)
            for future in as_completed(runs):
                try:
                    sweep.store(runs[future], future.result())
                except (InputError, ChapterError) as error:
                    sweep.failures[runs[future]] = error
                except Exception as error:  # of the cluster or the disk, and not of the chapter
                    reason = "the scheduler went away" if future.cancelled() else repr(error)
                    advice = f"The run was lost: {reason}. Repeat the command to carry on."
                    sweep.failures[runs[future]] = ChapterError(advice)
                del runs[future]
                report()
        finally:
            for future, run in runs.items():  # some may have finished as the interruption came
                if future.done() and not future.cancelled() and not future.exception():
                    sweep.store(run, future.result())


@contextmanager
def local_processes(jobs: int | None) -> Iterator[Executor]:
    """Yield an executor that keeps `jobs` runs going here: by default, one for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(jobs or cores)  # each thread only waits for a run's own kernel
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        with worker.stopped():
            pool.shutdown()


@contextmanager
def dask_cluster(address: str, step: Step) -> Iterator[Executor]:
    """Yield an executor that hands runs to the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In the clone: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            step(0, "Waiting for a worker to join the cluster")
            client.wait_for_workers(1)
        yield client.get_executor(pure=False)  # or Dask would answer a retry with the old failure
