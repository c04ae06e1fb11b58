"""Sharing rows among threads, in a way that leaves every result the same."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

from triptych.cores import count_cores

#: The threads to use. numba's count obeys NUMBA_NUM_THREADS, but not a container's quota.
THREADS: int = min(numba.config.NUMBA_NUM_THREADS, count_cores())  # type: ignore[attr-defined]

# Work is measured in kernels, one for each pair of a query and a stored row.
_KERNELS_PER_TASK = 2**22  # some tens of milliseconds
_FEWEST_TO_SHARE = _KERNELS_PER_TASK // 4  # less work than this is done in the caller's thread

_thread_pools = cache(ThreadpoolController)


def share(work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], kernels: int) -> list[Any]:
    """Return `work(*task)` for each task. Together they cost this many `kernels`."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        if THREADS <= 1 or len(tasks) <= 1 or kernels < _FEWEST_TO_SHARE:
            return [work(*task) for task in tasks]
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(lambda task: work(*task), tasks))


def share_rows(
    work: Callable[[int, slice], Any], sizes: Sequence[tuple[int, int]]
) -> list[list[Any]]:
    """Call `work(job, rows)` on slices of each job's rows; return each job's results in order.

    `sizes` gives each job's rows, and the kernels that one row costs. The slices do not depend
    on the number of threads, so neither does any sum over them.
    """
    tasks = [(job, rows) for job, size in enumerate(sizes) for rows in _slices(*size)]
    kernels = sum(n_rows * cost for n_rows, cost in sizes)
    results: list[list[Any]] = [[] for _ in sizes]
    for (job, _), result in zip(tasks, share(work, tasks, kernels), strict=True):
        results[job].append(result)
    return results


def _slices(n_rows: int, cost: int) -> list[slice]:
    """Cut rows into tasks. The compiled loops take eight rows at a time, so a task does too."""
    n_blocks = max(2, _KERNELS_PER_TASK // cost // 8)
    step = 8 * n_blocks
    return [slice(start, start + step) for start in range(0, n_rows, step)]
