"""A checkout whose only chapter is a toy, so that the commands can be tried quickly."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from triptych import ROOT

CONTENTS = """
format: jb-book
root: book/index
parts: [{caption: A, chapters: [{file: book/findings}, {file: notebooks/demo/toy}]}]
"""
IMPORTS = """
import os, signal, time, warnings
from pathlib import Path
import pandas as pd
from triptych import InputError
from triptych.report import Claim, panels, save, show_figure, state, state_table
"""
RANGES = """
from typing import Annotated, Literal, Optional
from pydantic import DirectoryPath, FilePath
from triptych.report import between, holding
Pictures = Annotated[DirectoryPath, holding(".png")]
Noise = Annotated[float, between(0, 1)]
Fault = Literal["no", "input", "bug", "death", "hang", "silence", "pause"]
"""
PARAMETERS = """
noise: Noise = 0.25  # How much noise.
label: str = "plain"  # Any text.
table: Optional[FilePath] = None  # A reader's file.
folders: list[Pictures] = []  # A reader's folders.
fault: Fault = "no"  # What goes wrong.
"""
FAULTS = """
if log := os.environ.get("TOY_LOG"):
    with open(log, "a") as file:
        print(noise, file=file)
fault  # which IPython shows only if it is set to show every value
if fault != "no":
    Path("kernel.pid").write_text(str(os.getpid()))
fault = os.environ.get("TOY_FAULT", fault)  # for `verify`, which sets no parameter
if fault == "input":
    raise InputError(f"{table or 'The table'} has no label.")
if fault == "bug":
    1 / 0
if fault == "death":
    os._exit(1)
if fault == "hang":
    time.sleep(600)
if fault == "pause":
    # Suspend the command, as Ctrl-Z does, between this cell's reply and the end of its output.
    kernel = get_ipython().kernel
    def publish_late(*status):
        del kernel._publish_status
        time.sleep(1)
        os.kill(os.getppid(), signal.SIGSTOP)
        time.sleep(5)
        os.kill(os.getppid(), signal.SIGCONT)
        time.sleep(0.5)
        kernel._publish_status(*status)
    kernel._publish_status = publish_late
if fault == "silence":
    state = lambda *words, **values: None
if table:
    warnings.warn("Take care.")
    state("The table is {file}.", file=Path(table).name)
"""
GENERATED = """
if fault != "silence":
    state("On generated data it scores {generated:.1%}.", generated=0.9 - noise / 10)
"""
EXHIBITS = """
if os.environ.get("TRIPTYCH_OUTPUT"):
    for name in ("first", "main"):
        figure, axes = panels()
        axes.plot([0, noise])
        caption = f"The {name} figure; see [the findings](../../book/findings.md)."
        show_figure(name, figure, caption, alt="A line.", chief=name == "main")
    rows = pd.DataFrame({"x": [1]})
    state_table("rows", rows, "A table.")
    save("order.csv", rows, "The order found.")
    save("extra.csv", rows)
"""
RESULT = """
accuracy = 1 - noise + float(os.environ.get("TOY_DRIFT", 0))
state("{label} scores {accuracy:.1%}.", label=label, accuracy=Claim(accuracy, tolerance=0.01))
"""


class Checkout:
    def __init__(self, root):
        self.root = root
        self.notebook = root / "notebooks" / "demo" / "toy.ipynb"

    def start(self, *arguments, cwd, **variables):
        # A shell starts background jobs with SIGINT ignored, and children would inherit that.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(
            [Path(sys.executable).with_name("triptych"), *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": str(self.root / "src"), "PYTHONUTF8": "1"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        signal.signal(signal.SIGINT, previous)
        return process

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    @staticmethod
    def running(pid_file):
        try:
            return psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def __call__(self, *arguments, **options):
        """Run a command; return its exit status and all that it printed."""
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=300)
        return process.returncode, output


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    checkout = Checkout(root := tmp_path_factory.mktemp("checkout"))
    for folder in ("src", "book/_static", "book/_templates", "book/_ext"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("_config.yml", "CITATION.cff", "pyproject.toml"):
        shutil.copy(ROOT / file, root)
    (root / "_toc.yml").write_text(CONTENTS)
    for page in ("index", "findings"):
        (root / "book" / f"{page}.md").write_text(f"# The {page}")
    cells = [
        new_markdown_cell("# A toy\n\nSee [the findings](../../book/findings.md)."),
        new_code_cell(IMPORTS),
        new_code_cell(RANGES, metadata={"tags": ["ranges"]}),
        new_code_cell(PARAMETERS.strip(), metadata={"tags": ["parameters"]}),
        new_code_cell(FAULTS),
        new_markdown_cell("## Generated data\n\nIts method.", metadata={"tags": ["if-result"]}),
        new_markdown_cell("#### Its details"),
        new_code_cell(GENERATED, metadata={"tags": ["book-only"]}),
        new_markdown_cell("## Exhibits", metadata={"tags": ["if-result"]}),
        new_code_cell(EXHIBITS),
        new_code_cell(RESULT, metadata={"tags": ["answer"]}),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    checkout.notebook.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), checkout.notebook)
    status, output = checkout("refresh", cwd=root)
    assert status == 0, output
    return checkout
