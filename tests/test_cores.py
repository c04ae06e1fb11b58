import os
import subprocess
import sys

import joblib
import pytest

from triptych.cores import ONE_THREAD, count_cores
from triptych.runner import verify
from triptych.runner.pools import local_processes

COUNT = "from triptych.cores import count_cores; print(count_cores())"


def count_in_new_process(before="", **variables):
    command = [sys.executable, "-c", before + COUNT]
    return int(subprocess.check_output(command, env=os.environ | variables))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs an affinity")
def test_a_process_that_is_pinned_to_one_core_counts_one():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    assert count_in_new_process(pin) == 1


def test_a_process_that_is_held_to_one_thread_counts_one():
    assert count_in_new_process(**ONE_THREAD) == 1


def test_a_sweep_and_verify_keep_within_a_containers_quota(monkeypatch, tmp_path):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    assert count_cores() == 1
    with local_processes(None) as pool:
        assert pool.executor._max_workers == 1
    monkeypatch.setattr(verify, "_verify", lambda paths, *_: {"in this process": len(paths)})
    assert verify.verify([tmp_path / "a", tmp_path / "b"], print) == {"in this process": 2}
