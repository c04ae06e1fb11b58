"""Recompute chapters through nbval, and collect each claim beside its stated value."""

import io
import multiprocessing
import os
import platform
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from rich.text import Text

from triptych import ChapterError
from triptych.report.outputs import FOLDER_VARIABLE
from triptych.runner.catalogue import chapter_name
from triptych.runner.check import Comparison
from triptych.runner.progress import Step
from triptych.runner.worker import ONE_THREAD


@dataclass
class Verdict:
    """What recomputing one chapter found. It holds if there is no problem."""

    comparisons: dict[str, Comparison] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    seconds: float = 0.0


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
    variables, cores = baseline_environment() if baseline else {}, os.cpu_count() or 1
    if len(paths) == 1 or cores == 1:
        return _verify(paths, variables, step)
    if cores == 2:  # further threads would only wait for the other chapter's core
        variables = ONE_THREAD | variables
    # Most chapters use one core, and the others use them all; more at once would only need memory.
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), _stop_when_told) as pool:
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
    return {name: verdict for job in jobs for name, verdict in job.result().items()}


def _stop_when_told() -> None:
    """Let a worker's pytest shut its kernel down when the command is interrupted, and only once."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _verify(
    paths: Sequence[Path], environment: dict[str, str], step: Step | None = None
) -> dict[str, Verdict]:
    listener = _Listener(step, {chapter_name(path): Verdict() for path in paths})
    # Only these two plug-ins and no settings file, whatever else the reader's pytest would load.
    options = ["-p", "nbval.plugin", "-p", "triptych.runner.plugin", "-p", "no:cacheprovider"]
    options += ["-c", os.devnull, "--rootdir", os.path.commonpath([p.parent for p in paths])]
    options += ["--noconftest", "--capture=no", "--color=no", "--nbval", "--nbval-current-env"]
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", FOLDER_VARIABLE: ""}
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as log:
        for name, value in (variables | environment).items():
            patch.setenv(name, value)
        status = pytest.main([*options, *map(str, paths)], plugins=[listener])
    if listener.interrupted:
        if multiprocessing.parent_process():  # or this worker would take up the next chapter
            os._exit(1)
        raise KeyboardInterrupt
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise ChapterError(f"pytest could not check the chapters:\n{log.getvalue()}")
    return listener.verdicts


@dataclass(eq=False)
class _Listener:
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
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        verdict = self.verdicts[chapter_name(item.path)]
        verdict.seconds += report.duration
        verdict.comparisons |= {c.name: c for c in getattr(item, "comparisons", ())}
        # After a cell has raised, later cells fail only for want of what it would have defined.
        if report.failed and item.path not in self.broken:
            if not (problems := getattr(item, "problems", None)):
                problems = [Text.from_ansi(report.longreprtext).plain]
                self.broken.add(item.path)
            verdict.problems += problems
        return report
