import os
import platform
import re
import shutil
import signal
import subprocess
import sys

import nbformat
import pytest

from triptych.cores import count_cores
from triptych.runner.verify import baseline_environment


def test_verify_shows_both_values_and_passes_a_drift_within_tolerance(toy, tmp_path):
    status, output = toy("verify", "--baseline", cwd=tmp_path, TOY_DRIFT="0.005")
    assert status == 0, output
    assert re.search(r"accuracy +0\.75 +0\.755 +0\.01 +ok", output)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("variable", ["IPYTHONDIR", "PYTHONSTARTUP"])
def test_verify_ignores_the_readers_own_settings_for_ipython(toy, tmp_path, variable):
    (tmp_path / "profile_default/startup").mkdir(parents=True)
    script = tmp_path / "profile_default/startup/mine.py"
    script.write_text('get_ipython().ast_node_interactivity = "all"')
    place = tmp_path if variable == "IPYTHONDIR" else script
    status, output = toy("verify", cwd=tmp_path, **{variable: str(place)})
    assert status == 0, output


def test_verify_says_at_once_that_its_kernel_died(toy, tmp_path):
    status, output = toy("verify", cwd=tmp_path, TOY_FAULT="death")
    assert (status, "The kernel died" in output, "Traceback" in output) == (1, True, False), output


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signals")
def test_verify_survives_being_suspended(toy, tmp_path):
    status, output = toy("verify", cwd=tmp_path, TOY_FAULT="pause")
    assert status == 0, output


def test_verify_exits_1_on_a_drift_past_tolerance(toy, tmp_path):
    status, output = toy("verify", "demo/toy", cwd=tmp_path, TOY_DRIFT="-0.02")
    assert status == 1
    assert re.search(r"accuracy +0\.75 +0\.73 +0\.01 +DRIFT", output)


def test_verify_exits_1_when_a_cell_raises(toy, tmp_path):
    status, output = toy("verify", cwd=tmp_path, TOY_DRIFT="nan")
    assert (status, "cannot be nan" in output) == (1, True)


def test_refreshing_an_unchanged_chapter_changes_no_byte(toy, tmp_path):
    before = toy.notebook.read_bytes()
    assert toy("refresh", cwd=tmp_path)[0] == 0
    assert toy.notebook.read_bytes() == before
    assert str(toy.root).encode() not in before


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 instruction sets")
def test_the_baseline_really_holds_numpy_and_blas_back():
    probe = """
import threadpoolctl
from numpy.lib.introspect import opt_func_info
print({t["current"].split("(")[0] for t in opt_func_info("^exp$")["exp"].values()})
print({(p["num_threads"], p.get("architecture")) for p in threadpoolctl.threadpool_info()})
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"} | baseline_environment()
    output = subprocess.check_output([sys.executable, "-c", probe], env=environment, text=True)
    assert output.splitlines() == ["{'baseline'}", "{(1, 'Nehalem')}"]


SLIDER = """
import os, time
from pathlib import Path
from triptych.report import panels, show_slider
if os.environ.get("TOY_HANG"):
    Path(f"{os.getpid()}.pid").write_text(str(os.getpid()))
    time.sleep(600)
draw = lambda x: (panels(height=1, width=1)[0], {"x": x, "square": x * x})
show_slider("squares", draw, "{x}² is {square}.", label="x", steps=[1, 2, 3], start=1, alt="Axes.")
"""


@pytest.fixture(scope="module")
def pair(toy, tmp_path_factory):
    """A checkout with two chapters, each a slider."""
    checkout = type(toy)(shutil.copytree(toy.root, tmp_path_factory.mktemp("pair") / "book"))
    notebook = nbformat.read(checkout.notebook, 4)
    notebook.cells = [nbformat.v4.new_code_cell(SLIDER)]
    nbformat.write(notebook, checkout.notebook)
    assert checkout("refresh", cwd=checkout.root)[0] == 0
    shutil.copy(checkout.notebook, checkout.notebook.with_stem("twin"))
    return checkout


def test_a_false_number_in_a_hidden_frame_fails_its_chapter_and_no_other(pair, tmp_path):
    notebook = nbformat.read(twin := pair.notebook.with_stem("twin"), 4)
    caption = notebook.cells[0].outputs[-1]
    assert caption.data["text/markdown"] == "1² is 1."
    caption.metadata.triptych.claims[-1]["value"] = 10
    nbformat.write(notebook, twin)
    status, output = pair("verify", "demo/toy", "demo/twin", cwd=tmp_path)
    assert status == 1
    assert "squares.3.square is stated as 10 and is now 9" in output
    assert "demo/toy: all 6 claims hold" in output and "demo/twin: FAILS" in output


@pytest.mark.skipif(sys.platform == "win32" or count_cores() == 1, reason="needs signals, 2 cores")
def test_an_interrupt_ends_both_of_the_chapters_that_are_being_verified(pair, tmp_path):
    process = pair.start("verify", "demo/toy", "demo/twin", cwd=tmp_path, TOY_HANG="1")
    pair.wait_for(lambda: sum(bool(f.read_text()) for f in pair.notebook.parent.glob("*.pid")) == 2)
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in output) == (130, False), output
    pair.wait_for(lambda: not any(map(pair.running, pair.notebook.parent.glob("*.pid"))))
