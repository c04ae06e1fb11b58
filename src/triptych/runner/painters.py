"""Processes that draw a run's figures while its chapter goes on computing.

Drawing is half of a light chapter's work. `painter` is the program that they run.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode

from triptych import ChapterError, InputError
from triptych.report.pictures import UNDRAWN

#: Two keep up with a chapter, and each costs the time and memory of importing matplotlib.
_N_PAINTERS = 2


@dataclass(kw_only=True)
class Painters:
    """The painters of one run."""

    #: Where the kernel leaves its figures.
    undrawn: Path
    #: Each of these only waits for a painter.
    threads: ThreadPoolExecutor
    idle: SimpleQueue[Popen[str]] = field(default_factory=SimpleQueue)
    #: The request for each figure and its reply, by the note that stands in the picture's place.
    requests: dict[str, str] = field(default_factory=dict)
    replies: dict[str, Future[str]] = field(default_factory=dict)

    def begin(self, cell: NotebookNode, folder: Path) -> None:
        """Start on the figures that a cell has left, whose copies for print go into `folder`."""
        for holder, key in _notes(cell):
            note = holder[key]
            figure = self.undrawn / note.removeprefix(UNDRAWN)
            self.requests[note] = json.dumps([str(figure), str(folder)])
            self.replies[note] = self.threads.submit(self._ask_any, self.requests[note])

    def finish(self, notebook: NotebookNode) -> str:
        """Put every picture in its place, and return the warnings that drawing them gave."""
        warnings = ""
        for cell in notebook.cells:
            for holder, key in _notes(cell):
                reply = self._reply(holder[key])
                if "refusal" in reply:
                    raise InputError(reply["refusal"])
                if "failure" in reply:
                    raise ChapterError(f"A figure could not be drawn.\n\n{reply['failure']}")
                holder[key] = reply["picture"]
                warnings += reply["warnings"]
        return warnings

    def _ask_any(self, request: str) -> str:
        painter = self.idle.get()
        try:
            return _ask(painter, request)
        finally:
            self.idle.put(painter)

    def _reply(self, note: str) -> Any:
        line = self.replies[note].result()
        if not line.endswith("\n"):  # killed, as an idle process may be when memory runs short
            with _painter() as another:
                line = _ask(another, self.requests[note])
        if not line.endswith("\n"):
            raise ChapterError("The process that draws the figures died; is memory short?")
        return json.loads(line)


@contextmanager
def start_painters() -> Iterator[Painters]:
    """Start the painters, so that their imports can overlap other work."""
    with ExitStack() as stack:
        undrawn = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        threads = stack.enter_context(ThreadPoolExecutor(_N_PAINTERS))
        painters = Painters(undrawn=Path(undrawn), threads=threads)
        for _ in range(_N_PAINTERS):
            painters.idle.put(stack.enter_context(_painter()))
        yield painters


@contextmanager
def _painter() -> Iterator[Popen[str]]:
    # -P: import none of the reader's modules.
    command = [sys.executable, "-P", "-m", "triptych.runner.painter"]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, encoding="ascii") as process:
        try:
            yield process
        finally:
            process.kill()
            assert process.stdin
            with suppress(OSError):  # if it died with a request unread
                process.stdin.close()


def _ask(painter: Popen[str], request: str) -> str:
    """Return a painter's reply, which is a whole line unless it has died."""
    assert painter.stdin and painter.stdout
    try:
        print(request, file=painter.stdin, flush=True)
        return painter.stdout.readline()
    except OSError:
        return ""


def _notes(cell: NotebookNode) -> Iterator[tuple[Any, Any]]:
    """Yield each place in a cell's outputs where a note stands for a picture or a frame."""
    for output in cell.get("outputs", ()):
        if output.get("data", {}).get("image/png", "").startswith(UNDRAWN):
            yield output.data, "image/png"
        frames = output.get("metadata", {}).get("frames", [])
        for position, frame in enumerate(frames):
            if frame.startswith(UNDRAWN):
                yield frames, position
