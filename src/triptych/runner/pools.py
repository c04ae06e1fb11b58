"""Where a sweep's runs are made: on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from triptych import InputError
from triptych.cores import count_cores
from triptych.runner import worker
from triptych.runner.progress import Step


@dataclass(frozen=True)
class Pool:
    """An executor, and a way to ask whether anything is left to do its work."""

    executor: Executor
    has_workers: Callable[[], bool]


@contextmanager
def local_processes(jobs: int | None) -> Iterator[Pool]:
    """Yield a pool that keeps `jobs` runs going here: by default, one for each core."""
    threads = ThreadPoolExecutor(jobs or count_cores())  # each only waits for a run's own kernel
    try:
        yield Pool(threads, has_workers=lambda: True)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        with worker.stopped():
            threads.shutdown()


@contextmanager
def dask_cluster(address: str, step: Step) -> Iterator[Pool]:
    """Yield a pool that hands runs to the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In the clone: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None

    def has_workers() -> bool:
        return bool(client.scheduler_info().get("workers"))

    with client:
        if not has_workers():
            step(0, "Waiting for a worker to join the cluster")
            client.wait_for_workers(1)
        # Not pure, or Dask would answer a retry with the old failure.
        yield Pool(client.get_executor(pure=False), has_workers)
