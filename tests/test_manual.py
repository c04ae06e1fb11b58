"""What the README, the manual and the files for citing say."""

import json
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt
from PIL import Image

from _ext.generated import expand
from triptych import DATA, ROOT, __version__
from triptych.peaks.exact import ising_snapshots
from triptych.shreds.images.shredder import scan_a_bag, shred, typeset

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "book").rglob("*.md"))]
}


def commands():
    """Return each command in a fence, with the background commands that its fence starts first."""
    found = {}
    for text in PAGES.values():
        for fence in re.findall(r"```(?:bash|text)\n(.*?)```", text, re.DOTALL):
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
    (folder / "my-pieces").mkdir()
    cut = shred(typeset("english", seed=1, width=640, height=720), 1, 8, seed=0)
    for name, grey in cut.pieces.pictures.items():
        Image.fromarray(grey).save(folder / "my-pieces" / f"{name}.png")
    sheet, _ = scan_a_bag([typeset("english", seed=1, width=640, height=720)], 8, seed=0)
    Image.fromarray(sheet).save(folder / "my-bag.jpg")
    shutil.copytree(ROOT / "notebooks", folder / "notebooks")
    return folder


#: These are run by `make test`, test_install.py and test_site.py.
ELSEWHERE = "triptych verify", "triptych build", "triptych build --pdf"


@pytest.mark.parametrize("line", [line for line in COMMANDS if line not in ELSEWHERE])
def test_a_command_runs_as_it_is_printed(line, command, readers_files, tmp_path):
    here = shutil.copytree(readers_files, tmp_path / "here")
    variables = {}
    if "refresh" in line:  # which rewrites the book, so it gets a copy
        for name in ("src", "data"):
            shutil.copytree(ROOT / name, here / name)
        for name in ("_toc.yml", "pyproject.toml"):
            shutil.copy(ROOT / name, here)
        variables["PYTHONPATH"] = str(here / "src")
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
        printed = command(*shlex.split(line.replace("8786", port)), cwd=here, **variables)
    for path in re.findall(r"(?:Open|See) (\S+)", printed):
        assert (here / path).stat().st_size


def test_make_test_itself_verifies_the_whole_book():
    assert "triptych verify" in COMMANDS
    assert "\t$(BIN)/triptych verify\n" in (ROOT / "Makefile").read_text("utf-8")


def test_a_pdf_without_a_browser_is_refused_with_the_way_out(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPTYCH_BROWSER", "no-such-browser")
    command = [Path(sys.executable).with_name("triptych"), "build", "--pdf"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Chromium, Chrome or Edge" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_the_python_examples_run(name, command, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", PAGES[name], re.DOTALL)
    command("python", "-W", "error", "-c", "\n".join(examples), cwd=tmp_path)


@pytest.mark.parametrize("swarm", ["GWO.OriginalGWO", "SSA.OriginalSSA", "WOA.OriginalWOA"])
def test_the_manuals_optimiser_from_mealpy_is_as_good_as_a_grid(swarm):
    pytest.importorskip("mealpy")
    from triptych.pnn import TunedPNNClassifier, load_dataset

    (example,) = re.findall(r"```{code-block} python\n(.*?)```", PAGES["book/api/pnn.md"], re.S)
    names = {"TunedPNNClassifier": TunedPNNClassifier, "data": (data := load_dataset("wine"))}
    exec(example.replace("GWO.OriginalGWO", swarm), names)
    assert names["wolves"].error_ <= TunedPNNClassifier("grid").fit(data.X, data.y).error_ + 1e-9


def plain(markdown):
    tokens = MarkdownIt().parseInline(markdown)[0].children
    return "".join(token.content for token in tokens if token.type == "text")


def cell(benchmark, table, row, column):
    """Return the leading number of a cell in a benchmark's record."""
    record = json.loads((ROOT / "benchmarks" / "results" / f"{benchmark}.json").read_text("utf-8"))
    value = list(record["tables"].values())[table][row][column]
    return float(re.search(r"[\d,.]+", str(value))[0].replace(",", ""))


def test_every_figure_in_the_readme_is_a_stored_claim_or_a_recorded_benchmark():
    results = PAGES["README.md"].split("## Results\n")[1].split("\n## ")[0]
    findings = re.findall(r"<!-- claims:.*?-->", PAGES["book/index.md"])
    sources = [plain(expand(finding)) for finding in findings] + [
        f"{cell('ground_truth', 0, 2, 'Times ours'):.0f} times as fast as a tuned QuSpin",
        f"{cell('pnn_speed', 0, 4, 'Times ours on one core'):.0f} times as fast as careful numpy",
        f"at least {min(cell('exact_order', 1, row, 'Ratio') for row in range(3)):.0f} times as",
    ]
    for sentence in sources:
        assert sentence in results
        results = results.replace(sentence, "")
    assert not re.findall(r"\d", results)


def test_the_links_of_the_readme_lead_to_files():
    links = re.findall(r"\]\((?!https:)([^)#]+)", PAGES["README.md"])
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_the_stated_limits_are_those_of_the_code():
    from triptych import tables
    from triptych.peaks.yours import arrays, columns, grids, predictions, samples
    from triptych.pnn.yours import problem
    from triptych.runner.sweep import MAX_RUNS
    from triptych.shreds.yours import features, pictures

    for phrase in (
        f"{tables.MAX_ROWS:,} rows, {tables.MAX_COLUMNS:,} columns",
        f"columns and {tables.MAX_BYTES // 10**6} MB",
        f"{problem.MAX_CLASSES} classes",
        f"{problem.MAX_INPUTS:,} inputs",
        f"{columns.MAX_ROWS:,} rows and {samples.MAX_SAMPLES_TABLE // 10**6} MB",
        f"{arrays.MAX_UNPACKED // 10**9} GB unpacked",
        f"{grids.MAX_NODES:,} on an axis",
        f"{predictions.MAX_PREDICTIONS} files",
        f"{pictures.MAX_PIECES:,} pieces",
        f"{features.MAX_STRIPS:,} strips",
        f"{MAX_RUNS:,} runs",
    ):
        assert phrase in PAGES["book/manual/limits.md"]


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == __version__
    assert re.search(r"^## (.+)", PAGES["CHANGELOG.md"], re.MULTILINE)[1] == __version__


@pytest.mark.parametrize("checker", ["cffconvert --validate", "actionlint"])
def test_the_citation_file_and_the_workflows_are_valid(checker):
    program, *options = checker.split()
    if not shutil.which(program):
        pytest.skip(f"{program} is not on the PATH")
    files = sorted(ROOT.glob(".github/workflows/*.yml")) if program == "actionlint" else []
    done = subprocess.run([program, *options, *files], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_planted_fault_has_one_place_in_the_source():
    for _, _, file, right, _ in runpy.run_path(ROOT / "tests" / "planted_faults.py")["FAULTS"]:
        assert (ROOT / "src" / "triptych" / file).read_text("utf-8").count(right) == 1, right
