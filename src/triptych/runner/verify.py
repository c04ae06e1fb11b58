"""Recompute chapters through nbval, and collect each claim beside its stated value."""

import io
import multiprocessing
import os
import platform
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import pytest
from rich.text import Text

from triptych import ChapterError
from triptych.cores import ONE_THREAD, count_cores
from triptych.runner.catalogue import chapter_name
from triptych.runner.check import Verdict
from triptych.runner.kernel import NO_TIME_LIMIT
from triptych.runner.progress import Step

#: Most chapters use one core, and the others use them all; more at once would only need memory.
_AT_ONCE = 2

#: Only these two plug-ins and no settings file, whatever else the reader's pytest would load.
_PYTEST_OPTIONS = (
    *("-p", "nbval.plugin"),
    *("-p", "triptych.runner.plugin"),
    *("-p", "no:cacheprovider"),
    *("-c", os.devnull),
    "--noconftest",
    "--capture=no",
    "--color=no",
    "--nbval",
    "--nbval-current-env",
    f"--nbval-kernel-startup-timeout={NO_TIME_LIMIT}",
)


def baseline_environment() -> dict[str, str]:
    """Return the variables that hold the numerical libraries to one thread and a plain processor.

    Sums then run in another order, without wide vectors or fused multiply-add, which is the
    kind of difference that a tolerance has to cover.
    """
    from numpy._core._multiarray_umath import __cpu_dispatch__

    variables = ONE_THREAD | {
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
    }
    if platform.machine().lower() in ("x86_64", "amd64"):
        variables["OPENBLAS_CORETYPE"] = "Nehalem"
        variables["XLA_FLAGS"] += " --xla_cpu_max_isa=SSE4_2"
        variables["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX512F,-AVX2,-FMA"
    return variables


def verify(paths: Sequence[Path], step: Step, *, baseline: bool = False) -> dict[str, Verdict]:
    """Recompute the notebooks, and return a verdict for each by its chapter's name."""
    variables = baseline_environment() if baseline else {}
    cores = count_cores()
    if len(paths) == 1 or cores == 1:
        return _verify(paths, variables, step)
    if cores == _AT_ONCE:  # further threads would only wait for the other chapter's core
        variables = ONE_THREAD | variables
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(_AT_ONCE, spawn, initializer=_stop_when_told) as pool:
        jobs = {pool.submit(_verify, [path], variables): path for path in paths}
        try:
            step(0, f"Recomputing {len(paths)} chapters, two at a time")
            for done, job in enumerate(as_completed(jobs), 1):
                step(done / len(paths), f"Recomputed {chapter_name(jobs[job])}")
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
    try:
        return {name: verdict for job in jobs for name, verdict in job.result().items()}
    except BrokenProcessPool:
        raise ChapterError("A process that was checking a chapter died; is memory short?") from None


def _stop_when_told() -> None:
    """Let a worker's pytest shut its kernel down when the command is interrupted, and only once."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _verify(
    paths: Sequence[Path], environment: dict[str, str], step: Step | None = None
) -> dict[str, Verdict]:
    listener = _Listener(step, {chapter_name(path): Verdict() for path in paths})
    root = os.path.commonpath([path.parent for path in paths])
    arguments = [*_PYTEST_OPTIONS, "--rootdir", root, *map(str, paths)]
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""} | environment
    with mock.patch.dict(os.environ, variables), redirect_stdout(io.StringIO()) as log:
        status = pytest.main(arguments, plugins=[listener])
    if listener.interrupted:
        if multiprocessing.parent_process():  # or this worker would take up the next chapter
            os._exit(1)
        raise KeyboardInterrupt
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise ChapterError(f"pytest could not check the chapters:\n{log.getvalue()}")
    return listener.verdicts


@dataclass(eq=False)
class _Listener:
    """A pytest plug-in that gathers each chapter's verdict."""

    step: Step | None
    verdicts: dict[str, Verdict]
    interrupted: bool = False
    broken: set[Path] = field(default_factory=set)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self.step:
            items = item.session.items
            self.step(items.index(item) / len(items), chapter_name(item.path))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        verdict = self.verdicts[chapter_name(item.path)]
        verdict.seconds += report.duration
        verdict.comparisons |= {c.name: c for c in getattr(item, "comparisons", ())}
        if not report.failed or item.path in self.broken:
            return report
        if problems := getattr(item, "problems", None):
            verdict.problems += problems
            return report
        # After a cell has raised, later cells fail only for want of what it would have defined.
        self.broken.add(item.path)
        if call.excinfo and call.excinfo.errisinstance(ChapterError):
            verdict.problems.append(f"{item.name}: {call.excinfo.value}")
        else:
            verdict.problems.append(Text.from_ansi(report.longreprtext).plain)
        return report
