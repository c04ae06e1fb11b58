"""What nbval does differently for a chapter. It has no hooks, so three methods are replaced.

A notebook that does not import `triptych.report` is left alone.
"""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from queue import Empty
from typing import Any
from unittest import mock

import pytest
from jupyter_client.manager import KernelManager
from nbval.kernel import RunningKernel
from nbval.plugin import IPyNbCell, IPyNbFile

from triptych import ChapterError
from triptych.report.claims import Statement
from triptych.runner import kernel
from triptych.runner.catalogue import read
from triptych.runner.check import compare_statements, lint

_collect_cells = IPyNbFile.collect
_start_kernel = IPyNbFile.setup
_compare_exactly = IPyNbCell.compare_outputs


def patch_nbval() -> pytest.MonkeyPatch:
    """Replace nbval's methods, and return the patch, which can be undone."""
    patch = pytest.MonkeyPatch()
    patch.setattr(IPyNbFile, "collect", _collect)
    patch.setattr(IPyNbFile, "setup", _setup)
    patch.setattr(IPyNbCell, "compare_outputs", _compare_outputs)
    return patch


class Lint(pytest.Item):
    """What nbval cannot see: typed results, edited sentences, and cells that were never run."""

    def runtest(self) -> None:
        self.problems = lint(read(self.path))
        if self.problems:
            pytest.fail("\n".join(self.problems), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.nodeid


def _is_chapter(file: Any) -> bool:
    code = (cell.source for cell in file.nb.cells if cell.cell_type == "code")
    return any("triptych.report" in source for source in code)


def _collect(file: Any) -> Iterator[pytest.Item]:
    cells = list(_collect_cells(file))
    if _is_chapter(file):
        yield Lint.from_parent(file, name="Lint")
    yield from cells


def _setup(file: Any) -> None:
    """Start a chapter's kernel without the reader's IPython settings, and watch for its death."""
    if not _is_chapter(file):
        _start_kernel(file)
        return
    until_teardown = ExitStack()
    file.addfinalizer(until_teardown.close)
    variables = until_teardown.enter_context(kernel.clean_profile())
    manager = partial(KernelManager, **kernel.channels(variables["IPYTHONDIR"]))
    with mock.patch.dict(os.environ, variables), mock.patch("nbval.kernel.KernelManager", manager):
        _start_kernel(file)
    file.kernel.get_message = partial(_get_message, file.kernel)


def _get_message(running: RunningKernel, stream: str, timeout: float) -> Any:
    """Wait for a message a second at a time, where nbval would wait 2,000 s for a dead kernel.

    Time that the command spends suspended then counts as one second at most.
    """
    for _ in range(math.ceil(timeout)):
        try:
            return RunningKernel.get_message(running, stream, timeout=1)
        except Empty:
            if not running.is_alive():
                raise ChapterError(kernel.DIED.format(where="")) from None
    raise Empty


def _compare_outputs(cell: Any, test: list[Any], ref: list[Any], **options: Any) -> bool:
    """Compare statements within their tolerances, and any other output exactly."""
    new, other_new = _split(test)
    stated, other_stated = _split(ref)
    cell.comparisons, cell.problems = compare_statements(stated, new)
    if not _compare_exactly(cell, other_new, other_stated, **options):
        cell.problems += cell.comparison_traceback
    cell.comparison_traceback = cell.problems
    return not cell.problems


def _split(outputs: list[Any]) -> tuple[list[Statement], list[Any]]:
    """Return the statements among a cell's outputs, and the other outputs."""
    statements = []
    others = []
    for output in outputs:
        if statement := Statement.from_output(output):
            statements.append(statement)
        else:
            others.append(output)
    return statements, others
