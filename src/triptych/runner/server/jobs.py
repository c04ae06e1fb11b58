"""The runs that forms have asked for: one process each, and as many at once as there are cores.

A process stops when its input is closed. So it also stops if the server is killed outright.
"""

import json
import secrets
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from triptych.cores import count_cores


@dataclass(eq=False)
class Process:
    """The program `job`, which gets ready for a chapter and then waits for its values."""

    chapter: str
    popen: Popen[str]

    def send(self, values: dict[str, str]) -> None:
        with suppress(OSError):  # if it has died, which its silence will show
            print(json.dumps(values), file=self.popen.stdin, flush=True)

    def stop(self) -> None:
        assert self.popen.stdin
        with suppress(OSError):
            self.popen.stdin.close()

    def wait(self) -> None:
        assert self.popen.stdout
        self.popen.wait()
        self.popen.stdout.close()
        self.stop()


@dataclass(eq=False, kw_only=True)
class Job:
    """A run that was asked for. Only its folder outlives the server."""

    chapter: str
    values: dict[str, str]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    #: `state` is waiting, running, done, failed or cancelled. `job` says what else there may be.
    news: dict[str, Any] = field(default_factory=lambda: {"state": "waiting"})
    process: Process | None = None
    is_cancelled: bool = False

    @property
    def is_unfinished(self) -> bool:
        return self.news["state"] in ("waiting", "running")

    def describe(self) -> dict[str, Any]:
        return {"id": self.id, "chapter": self.chapter, "values": self.values, **self.news}


class Jobs:
    """The queue, and at most one spare process for the form that a reader has open."""

    def __init__(self, root: Path) -> None:
        self.by_id: dict[str, Job] = {}
        self.spare: Process | None = None
        self._root = root
        self._n_at_once = count_cores()
        self._threads = ThreadPoolExecutor(self._n_at_once)  # each only listens to a process
        self._reapers = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._is_closed = False

    def unfinished(self) -> list[Job]:
        return [job for job in list(self.by_id.values()) if job.is_unfinished]

    def _is_full(self) -> bool:
        return self._is_closed or len(self.unfinished()) >= self._n_at_once

    def start_spare(self, chapter: str) -> Process | None:
        """Do a chapter's imports while the reader is still typing, if a core is free."""
        self.drop(self.spare)
        if not self._is_full():
            self.spare = self._start(chapter)
        return self.spare

    def drop(self, spare: Process | None) -> None:
        """Stop a spare process, unless a run has taken it."""
        if spare and spare is self.spare:
            self.spare = None
            spare.stop()
            self._reapers.submit(spare.wait)

    def submit(self, chapter: str, values: dict[str, str]) -> Job:
        job = Job(chapter=chapter, values=values)
        spare = self.spare
        if spare and spare.chapter == chapter and spare.popen.poll() is None:
            job.process = spare
            self.spare = None
        self.drop(self.spare)
        self.by_id[job.id] = job
        self._threads.submit(self._carry_out, job)
        return job

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.is_cancelled = True
            if job.process:
                job.process.stop()
            elif job.is_unfinished:
                job.news = {"state": "cancelled"}

    def close(self) -> None:
        """Cancel every run, and wait until each has cleared up after itself."""
        self._is_closed = True
        self.drop(self.spare)
        for job in self.unfinished():
            self.cancel(job)
        self._threads.shutdown()
        self._reapers.shutdown()

    def _start(self, chapter: str) -> Process:
        # -P: import none of the reader's modules. Its own session keeps a terminal's Ctrl-C from
        # interrupting it a second time, as it clears up.
        command = [sys.executable, "-P", "-m", f"{__package__}.job", chapter]
        popen = Popen(
            command, cwd=self._root, stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
        )
        return Process(chapter, popen)

    def _carry_out(self, job: Job) -> None:
        reason = "The run's process died; is memory short?"
        try:
            with self._lock:
                if not job.is_cancelled:
                    job.process = job.process or self._start(job.chapter)
                    job.news = {"state": "running", "done": 0, "stage": "Starting"}
                    job.process.send(job.values)
            if job.process:
                for line in job.process.popen.stdout or ():
                    job.news = json.loads(line)
                job.process.wait()
        except (OSError, ValueError) as error:
            reason = f"The run could not be followed: {error}"
        if job.is_unfinished:
            failed = {"state": "failed", "message": reason}
            job.news = {"state": "cancelled"} if job.is_cancelled else failed
