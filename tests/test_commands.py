"""Every command that the docs print, run once, offline, from an installed wheel."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from triptych import DATA, ROOT
from triptych.peaks.exact import ising_snapshots
from triptych.runner import catalogue
from triptych.shreds.images.shredder import scan_a_bag, shred, typeset

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "book").rglob("*.md"))]
STATED = catalogue.claims(catalogue.read(catalogue.chapter_path("shreds/matching")))

#: These are run by `make test` and test_site.py.
ELSEWHERE = "triptych verify", "triptych build", "triptych build --pdf", "triptych serve"


def commands():
    """Return each command in a fence, with the background commands that its fence starts first."""
    found = {}
    for page in PAGES:
        for fence in re.findall(r"```(?:bash|text)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            lines = [line.partition("  #")[0].strip() for line in fence.splitlines()]
            servers = [line.removesuffix("&") for line in lines if line.endswith("&")]
            found |= {line: servers for line in lines if line.startswith(("triptych", "papermill"))}
    return found


COMMANDS = commands()


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("mine"), np.random.default_rng(0)
    x, y = (a.ravel() for a in np.meshgrid(np.arange(16) / 16, np.arange(12) / 12, indexing="ij"))
    nodes, across = pd.DataFrame({"lambda0": x, "lambda1": y}), x - 0.3 - 0.4 * y
    ridge = 1 / (0.01 + across**2)
    up = rng.random((40 * len(x), 4)) < np.tile(0.5 + 0.4 * np.tanh(8 * across), 40)[:, None]
    kind = rng.integers(2, size=120)
    cases = pd.DataFrame(rng.normal(kind, 1, (3, 120)).T, columns=["a", "b", "c"])
    tables = {
        "truth": nodes.assign(g00=ridge, g11=ridge),
        "prediction": nodes.assign(g00=np.roll(ridge, 12), g11=ridge),
        "guesses": pd.DataFrame({"axis": 0, "slice": range(12), "position": 0.5}),
        "samples": pd.concat([nodes] * 40, ignore_index=True).join(
            pd.DataFrame(up * 1).add_prefix("s")
        ),
        "table": cases.assign(id=range(120), batch=np.arange(120) % 6, **{"class": kind}),
        "new-rows": cases.head(5),
        "test": (cases + rng.normal(size=cases.shape)).assign(batch=0, **{"class": kind}).head(40),
        "features": pd.read_csv(DATA / "cumcm2013b.csv").query("pos < 10"),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"my-{name}.csv", index=False)
    heat, spins = ising_snapshots(8, np.linspace(1.5, 3.2, 12), 300)
    np.savetxt(folder / "my-snapshots.dat.gz", spins.reshape(-1, 64), "%d")
    np.savetxt(folder / "my-temperatures.dat", heat)
    for side in 8, 16, 32:
        heat, spins = ising_snapshots(side, np.linspace(1.8, 2.8, 11), 100)
        np.savez(folder / f"my-L{side}.npz", T=heat, spins=spins)
    (folder / "my-pieces").mkdir()
    cut = shred(typeset("english", seed=1, width=640, height=720), 1, 8, seed=0)
    for name, grey in cut.pieces.pictures.items():
        Image.fromarray(grey).save(folder / "my-pieces" / f"{name}.png")
    sheet, _ = scan_a_bag([typeset("english", seed=1, width=640, height=720)], 8, seed=0)
    Image.fromarray(sheet).save(folder / "my-bag.jpg")
    shutil.copytree(ROOT / "notebooks", folder / "notebooks")
    return folder


@pytest.fixture(scope="module")
def run_line(command, wheel, readers_files, tmp_path_factory):
    """Run one of the `COMMANDS` among a reader's files; return that folder and what it printed."""

    @cache
    def run(line):
        here = shutil.copytree(readers_files, tmp_path_factory.mktemp("command") / "here")
        variables = wheel
        if "refresh" in line:  # which rewrites the book, so it needs a copy of the checkout
            for name in ("src", "data"):
                shutil.copytree(ROOT / name, here / name)
            for name in ("_toc.yml", "pyproject.toml"):
                shutil.copy(ROOT / name, here)
            variables = {"PYTHONPATH": str(here / "src")}
        with socket.socket() as probe:  # the printed port may be someone else's
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        with ExitStack() as stack:
            for server in COMMANDS[line]:
                program, *arguments = shlex.split(server.replace("8786", port))
                process = subprocess.Popen(
                    [Path(sys.executable).parent / program, *arguments], cwd=here
                )
                stack.enter_context(process)
                stack.callback(process.terminate)
            return here, command(*shlex.split(line.replace("8786", port)), cwd=here, **variables)

    return run


def results(folder):
    return json.loads((folder / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("line", [line for line in COMMANDS if line not in ELSEWHERE])
def test_a_command_runs_as_it_is_printed(line, run_line):
    here, printed = run_line(line)
    paths = re.findall(r"(?:Open|See) (\S+)", printed)
    if line.startswith(("triptych run", "triptych sweep")):
        assert paths, printed
    for path in paths:
        assert (here / path).stat().st_size


def test_more_noise_lowers_the_accuracy_shown_beside_the_books(run_line):
    here, printed = run_line("triptych run shreds/matching -p noise 0.5")
    out = here / "runs/shreds-matching-1"
    stated = STATED["accuracy"].value
    assert list(results(out)) == ["format", "chapter", "parameters", "claims", "versions", "inputs"]
    assert (new := results(out)["claims"]["accuracy"]) < stated - 0.1
    page = BeautifulSoup((out / "index.html").read_text("utf-8"), "html.parser")
    opening = page.article.h1.find_next_sibling()
    said = [p.get_text() for p in opening("p")[1:]]
    assert f"{new:.1%}" in " ".join(said)
    assert printed.strip().split("\n\n")[: len(said)] == said
    assert opening.find_next("img").find_parent("section") is opening.parent
    assert f"{stated:.1%}" in page.select_one("#what-changed-against-the-book blockquote").text
    local = [t.get("src") or t["href"] for t in page.select("[src], link[rel=stylesheet]")]
    assert all((out / address.split("?")[0]).is_file() for address in local)
    assert {p.name for p in out.iterdir()} >= {
        "matching.ipynb",
        "noise.png",
        "noise.pdf",
        "ladder.csv",
    }
    assert sum(path.stat().st_size for path in out.rglob("*")) < 10_000_000


def test_a_run_without_parameters_reproduces_the_book(command, wheel, tmp_path):
    command("triptych", "run", "shreds/matching", "--out", "r", cwd=tmp_path, **wheel)
    for name, value in results(tmp_path / "r")["claims"].items():
        assert value == pytest.approx(STATED[name].value, abs=STATED[name].tolerance)
    assert "results agree with the book" in (tmp_path / "r/index.html").read_text("utf-8")


def test_plain_papermill_runs_a_chapter_and_saves_nothing_else(run_line, readers_files):
    here, _ = run_line("papermill notebooks/shreds/matching.ipynb out.ipynb -p noise 0.5")
    claims = catalogue.claims(catalogue.read(here / "out.ipynb"))
    assert claims["noise"].value == 0.5
    assert claims["accuracy"].value < 0.7
    before = {path.name for path in readers_files.iterdir()}
    assert {path.name for path in here.iterdir()} - before == {"out.ipynb"}


def test_one_job_two_jobs_and_a_cluster_give_the_same_claims(run_line, command, tmp_path):
    timings = [name for name, claim in STATED.items() if claim.machine_dependent]

    def rows(folder):
        (table,) = folder.glob("runs/*/results.csv")
        return pd.read_csv(table, keep_default_na=False, dtype=str).drop(columns=timings)

    local, dask = (rows(run_line(line)[0]) for line in COMMANDS if " sweep " in line)
    assert local.query("seed == '0'").to_dict("records") == dask.to_dict("records")

    values = ["-p", "noise", 0.5, "--vary", "repeats", 20]
    command("triptych", "sweep", "shreds/matching", *values, "--jobs", 1, cwd=tmp_path)
    assert rows(tmp_path).iloc[0].to_dict() == dask.iloc[1].to_dict()
    assert set(dask) >= set(STATED) - set(timings)
