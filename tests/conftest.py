import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import matplotlib
import psutil
import pytest
from hypothesis import settings

from triptych import ROOT

# The tests' matrices are small, so a second thread would only spin on the other worker's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


#: A test that uses one of these fixtures starts a kernel, a browser or a build.
SLOW_FIXTURES = {"browser", "command", "rerun", "serving", "toy"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker("slow")
    # Start with the slow tests of the whole book, so that the workers finish together.
    items.sort(key=lambda item: item.path.parent != Path(__file__).parent)


@pytest.fixture(autouse=True)
def figure_style():
    """Keep the style that one test sets from reaching the next."""
    with matplotlib.rc_context():
        yield


@pytest.fixture(scope="session")
def shared():
    """The outside data and reference cases, which may not be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def command():
    """Run a program of this environment, which must succeed, and return what it printed."""

    def run(program, *arguments, cwd, **variables):
        done = subprocess.run(
            [Path(sys.executable).parent / program, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"PYTHONUTF8": "1"} | variables,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


# Python loads this in every process that an installed command starts.
OFFLINE = """
import sys

def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments[1] if event == "socket.connect" else arguments
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
            raise RuntimeError(f"{address[0]} is not on this machine")

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="session")
def install(command, tmp_path_factory):
    """Install Triptych from a source; return its book, and the variables that run it offline."""

    def run(source):
        site = tmp_path_factory.mktemp("installed")
        options = ["--python", sys.executable, "--no-deps", "--target", site]
        command("uv", "pip", "install", *options, source, cwd=site)
        (site / "sitecustomize.py").write_text(OFFLINE)
        variables = {"PYTHONPATH": str(site)}
        where = "import triptych; print(triptych.ROOT)"
        book = Path(command("python", "-c", where, cwd=site, **variables).strip())
        assert book == site / "triptych" / "_book"
        return book, variables

    return run


@pytest.fixture(scope="session")
def wheel(command, install, tmp_path_factory):
    """The variables that run a command from an installed wheel, whose book must be left alone."""
    folder = tmp_path_factory.mktemp("wheel")
    command("uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT, cwd=folder)
    book, variables = install(*folder.glob("*.whl"))

    def contents():
        return {path: path.stat().st_mtime_ns for path in book.rglob("*")}

    before = contents()
    yield variables
    assert contents() == before


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    from triptych.runner.build import find_browser

    if not (program := find_browser()):
        pytest.skip("no Chromium, Chrome or Edge was found, so no page was opened")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Server:
    """A server that a test has started on loopback, and a client that has its token."""

    def __init__(self, process, address):
        self.process = process
        self.address = address
        self.home, _, self.token = address.partition("?token=")
        self.port = urlsplit(address).port

    def ask(self, method, path, content=None, *, token=True, **headers):
        """Return a response, with its `body` read. The `path` is sent exactly as it is spelt."""
        if token:
            headers["Authorization"] = f"token {self.token}"
        if isinstance(content, dict):
            content = json.dumps(content)
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            start = "" if path.startswith("/") else urlsplit(self.home).path
            connection.request(method, start + path, content, headers)
            response = connection.getresponse()
            response.body = response.read()
        if "json" in response.getheader("Content-Type", ""):
            response.json = json.loads(response.body)
        return response

    def processes(self, word=""):
        """Return the server's living descendants that have this word in their command."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if child.cmdline() and word in " ".join(child.cmdline()):
                    found.append(child)
        return found


@pytest.fixture(scope="session")
def serving():
    """Return a context in which a command serves a folder; by default, `triptych serve`."""

    @contextmanager
    def start(folder, line="triptych serve --port 0 --no-browser", **variables):
        program, *arguments = line.split()
        with subprocess.Popen(
            [Path(sys.executable).parent / program, *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONUTF8": "1"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            try:
                printed = ""
                while not (found := re.search(r"http://127\.0\.0\.1:\S+token=\w+", printed)):
                    printed += (more := process.stdout.readline())
                    assert more, printed
                threading.Thread(target=process.stdout.read, daemon=True).start()
                yield Server(process, found[0])
            finally:
                process.terminate()
                process.wait()

    return start


@pytest.fixture
def run_here(monkeypatch):
    """Run a chapter's cells in this process, which is quicker, and return its claims.

    Its tables are saved in the folder `out`. Its figures are drawn, but not printed. With any
    values, the cells about the book's own data are left out.
    """
    from triptych.report import show
    from triptych.report.claims import Statement
    from triptych.report.outputs import FOLDER_VARIABLE
    from triptych.runner import catalogue

    def run(chapter, out, **values):
        monkeypatch.setenv(FOLDER_VARIABLE, str(out))
        monkeypatch.setenv(show.NO_PICTURES_VARIABLE, "1")
        monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
        monkeypatch.setattr("triptych.report.use_style", lambda: None)
        outputs, names = [], {}
        monkeypatch.setattr(show, "_display", lambda _, meta: outputs.append({"metadata": meta}))
        shutil.rmtree(out, ignore_errors=True)
        Path(out).mkdir()
        for cell in catalogue.read(catalogue.chapter_path(chapter)).cells:
            if cell.cell_type == "code" and not (values and catalogue.has_tag(cell, "book-only")):
                exec(cell.source, names)
                names |= values if catalogue.has_tag(cell, "parameters") else {}
        statements = filter(None, map(Statement.from_output, outputs))
        return {name: claim.value for s in statements for name, claim in s.claims.items()}

    return run


@pytest.fixture(scope="session")
def rerun():
    """Run a chapter with other values, and return its `answer`, its whole `text` and its `claims`.

    Nothing is drawn or saved unless `saved_in` names a folder. Whatever the values, the chapter
    must give no warning, have one chief figure, and make sentences that read properly.
    """
    from triptych.report.outputs import FOLDER_VARIABLE
    from triptych.report.show import NO_PICTURES_VARIABLE
    from triptych.runner import catalogue
    from triptych.runner.answer import answer, plain
    from triptych.runner.execute import execute
    from triptych.runner.parameters import parameters, parse_values

    def run(chapter, saved_in="", **given):
        book = catalogue.read(catalogue.chapter_path(chapter))
        values = parse_values(known := parameters(book), given)
        own_files = any(known[name].paths(value) for name, value in values.items())
        variables = {FOLDER_VARIABLE: str(saved_in), NO_PICTURES_VARIABLE: "1"}
        done = execute(book, values, lambda *_: None, own_files=own_files, variables=variables)
        outputs = [output for cell in done.cells for output in cell.get("outputs", ())]
        assert not [output for output in outputs if output.get("name") == "stderr"]
        said = list(catalogue.statements(done.cells))
        assert sum(statement.chief for statement in said) == 1
        prose = [cell.source for cell in done.cells if cell.cell_type == "markdown"]
        prose = [re.split("## (?:Try it|References)", source)[0] for source in prose]
        alts = [o.data["text/plain"] for o in outputs if "image/png" in o.get("metadata", {})]
        sentences = " ".join(line for s in said if s.kind != "table" for line in plain(s.markdown))
        assert not re.findall(r".{0,40}(?:\bn/a\b|\bnan\b|\bNone\b(?! [a-z])).{0,40}", sentences)
        blocks = [*prose, *(statement.markdown for statement in said)]
        return SimpleNamespace(
            answer=" ".join(plain(answer(done))),
            text=" ".join([*(line for block in blocks for line in plain(block)), *alts]),
            claims={name: claim.value for name, claim in catalogue.claims(done).items()},
        )

    return run
