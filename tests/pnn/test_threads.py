import runpy
from threading import get_ident

import numpy as np
import pytest

from triptych.pnn import threads


@pytest.mark.parametrize(("asked", "cores", "expected"), [(64, 2, 2), (3, 8, 3)])
def test_threads_are_within_both_numbas_count_and_the_quota(monkeypatch, asked, cores, expected):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", asked)
    monkeypatch.setattr("triptych.cores.count_cores", lambda: cores)
    assert runpy.run_path(threads.__file__)["THREADS"] == expected


@pytest.mark.parametrize(
    ("count", "kernels", "is_shared"), [(2, 10**9, True), (1, 10**9, False), (2, 100, False)]
)
def test_only_a_large_job_with_threads_to_spare_is_shared(monkeypatch, count, kernels, is_shared):
    monkeypatch.setattr(threads, "THREADS", count)
    workers = threads.share(get_ident, [(), ()], kernels)
    assert (get_ident() not in workers) == is_shared


def test_each_row_is_in_one_slice_and_the_slices_ignore_the_number_of_threads(monkeypatch):
    sizes = [(100, 10**6), (0, 5), (7, 1)]
    found = []
    for count in 1, 3:
        monkeypatch.setattr(threads, "THREADS", count)
        found.append(threads.share_rows(lambda job, rows: [*range(sizes[job][0])][rows], sizes))
    assert found[0] == found[1]
    long, empty, short = found[0]
    assert len(long) > 1
    assert np.concatenate(long).tolist() == [*range(100)]
    assert empty == []
    assert short == [[*range(7)]]
