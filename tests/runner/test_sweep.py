import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from triptych import ChapterError, InputError
from triptych.runner import catalogue
from triptych.runner.pools import dask_cluster
from triptych.runner.sweep import carry_out, plan
from triptych.runner.sweep_report import plot_claims, write_report
from triptych.runner.worker import compute

BIN = Path(sys.executable).parent


def table(folder):
    return pd.read_csv(folder / "results.csv", keep_default_na=False)


def sweep(*arguments, cwd):
    command = [BIN / "triptych", "sweep", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=600)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def cluster(tmp_path_factory):
    """A Dask scheduler's `address`, and its one `worker`, both on loopback."""
    from distributed import Client

    home = tmp_path_factory.mktemp("cluster")
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", str(home / "scheduler.json")]
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], ["worker", "--nthreads", "1", "--no-nanny"]):
            process = subprocess.Popen(
                [BIN / "dask", *role, *options], cwd=home, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
        with Client(scheduler_file=str(home / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        yield SimpleNamespace(address=address, worker=process)


@pytest.mark.slow
def test_dask_workers_read_files_from_where_the_reader_stands(cluster, tmp_path):
    strips = pd.read_csv(catalogue.ROOT / "data" / "cumcm2013b.csv")
    strips[strips.pos < 12].to_csv(tmp_path / "good.csv", index=False)
    (tmp_path / "empty.csv").touch()
    options = ["--vary", "features", "good.csv,empty.csv", "-p", "repeats", 20, "--out", "o"]
    assert sweep("shreds/matching", *options, "--scheduler", cluster.address, cwd=tmp_path)[0] == 1
    good, empty = table(tmp_path / "o").itertuples()
    assert (good.status, int(good.strips), empty.status) == ("ok", 12, "failed")
    assert empty.error.startswith("empty.csv")


def test_a_sweep_whose_only_worker_dies_says_so_and_then_stops(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("triptych.runner.sweep.WAIT_FOR_WORKER", 2)
    stages = []

    def step(done, stage):
        stages.append(stage)
        cluster.worker.kill()

    runs = plan("shreds/matching", {"seed": "0"}, {}, tmp_path / "o")
    with pytest.raises(ChapterError, match="Start one, and repeat the command"):
        carry_out(runs, dask_cluster(cluster.address, step), step)
    assert stages[0] == "0 of 1 runs"
    assert stages[-1] == "The cluster has no worker left. Waiting 2 s for one to join"


def test_a_worker_with_other_code_or_other_files_refuses_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("1")
    (job,) = plan("shreds/matching", {"features": "a.csv"}, {}, None).jobs.values()
    with pytest.raises(ChapterError, match="code differs"):
        compute(replace(job, code="another"))
    with pytest.raises(ChapterError, match=r"has numpy .*, and the sweep 1\.0"):
        compute(replace(job, versions=job.versions | {"numpy": "1.0"}))
    Path("a.csv").write_text("2")
    with pytest.raises(ChapterError, match=r"a\.csv differs"):
        compute(job)
    Path("a.csv").unlink()
    with pytest.raises(ChapterError, match=r"cannot see a\.csv"):
        compute(job)


def test_a_sweep_covers_the_product_and_keeps_a_readers_text_as_text(toy, tmp_path):
    labels = ["--vary", "label", """'=1+1',"a, b",$x^$,好瓜"""]
    status, output = toy("sweep", "demo/toy", "--vary", "noise", "0,5e-1", *labels, cwd=tmp_path)
    assert status == 0, output
    (folder,) = (tmp_path / "runs").iterdir()
    rows = table(folder)
    assert list(rows)[:5] == ["run", "status", "error", "noise", "label"]
    assert rows.label.tolist() == 2 * ["'=1+1", "a, b", "$x^$", "好瓜"]
    assert rows.accuracy.tolist() == 4 * [1] + 4 * [0.5]
    assert {p.name for p in folder.glob("[!.]*")} == {
        "records",
        "results.csv",
        "sweep.png",
        "sweep.pdf",
    }
    record = json.loads((folder / "records" / f"{rows.run[0]}.json").read_text("utf-8"))
    assert (record["format"], record["parameters"]["label"]) == (1, "=1+1")


def test_repeating_a_sweep_does_only_what_is_new_and_keeps_the_earlier_table(toy, tmp_path):
    log, out = tmp_path / "log", tmp_path / "o"
    mine = type(toy)(shutil.copytree(toy.root, tmp_path / "copy"))

    def computed(values):
        log.write_text("")
        options = ["--vary", "noise", values, "-p", "table", "t.csv", "--out", out]
        status, output = mine("sweep", "demo/toy", *options, cwd=tmp_path, TOY_LOG=str(log))
        assert status == 0, output
        return sorted(log.read_text().split())

    (tmp_path / "t.csv").write_text("a")
    assert computed("0.1") == ["0.1"]
    first = (out / "results.csv").read_bytes()
    assert computed("0.10,1e-1") == []
    assert not (out / "earlier").exists()
    assert computed("0.1,0.2") == ["0.2"]
    assert (out / "earlier/1/results.csv").read_bytes() == first
    (out / "records" / f"{table(out).run[1]}.json").write_text('{"format"')
    assert computed("0.1,0.2") == ["0.2"]
    (out / "records" / f"{table(out).run[1]}.json").write_text('{"claims": {}}')
    assert computed("0.1,0.2") == ["0.2"]
    (tmp_path / "t.csv").write_text("b")
    assert computed("0.1") == ["0.1"]
    with (mine.root / "src/triptych/compiled.py").open("a") as source:
        source.write("# edited\n")
    assert computed("0.1") == ["0.1"]
    mine.notebook.write_text(mine.notebook.read_text().replace("1 - noise", "2 - noise"))
    assert computed("0.1") == ["0.1"]
    assert table(out).accuracy.tolist() == [1.9]


@pytest.mark.slow
def test_a_sweep_folder_of_format_1_takes_new_runs_and_loses_nothing(tmp_path):
    """The folder was written by version 1.0.0."""
    stored = Path(__file__).with_name("format-1")
    out = shutil.copytree(stored, tmp_path / "o")
    (path,) = (stored / "records").iterdir()
    old = json.loads(path.read_text("utf-8"))
    options = ["--vary", "noise", 0.5, "-p", "repeats", 10, "--out", out]
    status, output = sweep("shreds/matching", *options, cwd=tmp_path)
    assert status == 0, output
    assert (out / "records" / path.name).read_bytes() == path.read_bytes()
    assert (out / "earlier/1/results.csv").read_bytes() == (stored / "results.csv").read_bytes()
    new = json.loads((out / "records" / f"{table(out).run[0]}.json").read_text("utf-8"))
    assert (list(new), new["format"]) == (list(old), old["format"])
    assert new["parameters"].items() >= old["parameters"].items()
    assert new["claims"]["accuracy"] == pytest.approx(old["claims"]["accuracy"])


def test_a_run_that_fails_is_a_row_that_says_why(toy, tmp_path):
    options = ["--vary", "fault", "input,bug,death,silence,no", "--out", "o"]
    status, output = toy("sweep", "demo/toy", *options, cwd=tmp_path)
    assert (status, "Traceback" in output) == (1, False), output
    rows = table(tmp_path / "o")
    assert rows.status.tolist() == [*4 * ["failed"], "ok"]
    assert rows.error.tolist() == [
        "The table has no label.",
        "The chapter failed under “Starting”. ZeroDivisionError: division by zero",
        "The kernel died under “Starting”; is memory short?",
        "The chapter ran, but made no claim.",
        "",
    ]


def test_a_sweep_whose_input_is_always_refused_exits_2(toy, tmp_path):
    options = ["--vary", "noise", "0,1", "-p", "fault", "input"]
    status, output = toy("sweep", "demo/toy", *options, cwd=tmp_path)
    assert (status, "The table has no label." in output) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_sweep_loses_no_finished_run_and_leaves_no_process(toy, tmp_path, name):
    options = ["--vary", "fault", "no,hang,bug", "--jobs", 1, "--out", "o"]
    process = toy.start("sweep", "demo/toy", *options, cwd=tmp_path)
    pid_file = tmp_path / "kernel.pid"
    toy.wait_for(lambda: pid_file.exists() and pid_file.read_text())
    process.send_signal(getattr(signal, name))
    output, _ = process.communicate(timeout=120)
    toy.wait_for(lambda: not toy.running(pid_file))
    if name != "SIGKILL":
        assert (process.returncode, "Traceback" in output) == (130, False), output
        assert table(tmp_path / "o").status.tolist() == ["ok", "not run", "not run"]
    status, output = toy("sweep", "demo/toy", "--vary", "fault", "no", "--out", "o", cwd=tmp_path)
    assert (status, "(1 were already)" in output) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "nosie", "0,1"], "Did you mean 'noise'?"),
        (["--vary", "noise", "0,2"], "noise must be a number from 0 to 1"),
        (["--vary", "noise", ","], "lists no value"),
        (["--vary", "label", "[a,b"], "Check the brackets"),
        (["--vary", "table", "absent.csv"], "table must be a file"),
        (["--vary", "noise", "0", "-p", "noise", "1"], "noise is given twice"),
        (["--vary", "noise", "0..999999999999"], "over the limit of 10,000"),
        (["--vary", "noise", "1..5001", "--vary", "label", "a,b"], "10,002 runs"),
        (["--vary", "noise", "0", "--jobs", "0"], "--jobs"),
        (["--vary", "noise", "0", "--jobs", "1", "--scheduler", "x"], "not both"),
        ([], "--vary"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(toy, tmp_path, arguments, message):
    status, output = toy("sweep", "demo/toy", *arguments, cwd=tmp_path)
    assert (status, message in output, "Traceback" in output) == (2, True, False), output
    assert not list(tmp_path.iterdir())


def test_a_scheduler_that_does_not_answer_is_named(toy, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        options = ["--vary", "noise", "0", "--scheduler", address]
        status, output = toy("sweep", "demo/toy", *options, cwd=tmp_path)
    assert (status, "Traceback" in output) == (2, False), output
    assert f"No Dask scheduler answers at {address}" in output
    assert not list(tmp_path.iterdir())


def test_a_folder_that_holds_something_else_is_refused(tmp_path):
    (tmp_path / "records").mkdir()
    with pytest.raises(InputError, match="in use"):
        plan("shreds/matching", {"seed": "0,1"}, {}, tmp_path)


def test_a_claim_called_status_does_not_take_the_place_of_the_runs(tmp_path):
    runs = plan("pnn/yours", {"group": "null,none"}, {}, tmp_path)
    (tmp_path / "records").mkdir()
    for number, run in enumerate(runs.jobs):
        runs.record_path(run).write_text(json.dumps({"claims": {"status": "proved", "x": number}}))
    write_report(runs)
    rows = table(tmp_path)[["status", "claim.status", "group"]]
    assert rows.to_numpy().tolist() == [["ok", "proved", ""], ["ok", "proved", "none"]]
    assert (tmp_path / "sweep.png").exists()


def test_the_largest_sweep_has_a_name_for_every_run():
    assert (
        len(plan("shreds/matching", {"seed": "1..5000", "noise": "0,1"}, {}, None).jobs) == 10_000
    )


def test_the_plot_shows_the_mean_and_spread_over_seeds():
    runs = pd.DataFrame(
        [(x, k, seed, x + 10 * k + seed) for x in (2, 1) for k in (0, 1) for seed in (0, 1, 2)],
        columns=["x", "k", "seed", "score"],
        dtype=object,
    )
    (axes,) = plot_claims(runs, ["seed", "x", "k"], ["score"]).axes
    line, _, (bars,) = axes.containers[1]
    assert axes.containers[1].get_label() == "k 1"
    assert line.get_xydata().tolist() == [[1, 12], [2, 13]]
    assert np.allclose(bars.get_segments()[0], [[1, 11], [1, 13]])
