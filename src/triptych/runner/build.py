"""Render stored outputs with Jupyter Book: the site, its PDF, or one rerun's page.

What the pages hold is decided by the Sphinx extension in `book/_ext`.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory

import yaml

from triptych import ROOT, ChapterError, InputError

#: Builds the book in one folder into another, with further options.
Builder = Callable[..., None]

#: The environment variables that tell the extension the repository's address, and the browser.
REPOSITORY_VARIABLE = "TRIPTYCH_REPOSITORY"
BROWSER_VARIABLE = "TRIPTYCH_BROWSER"

PDF = "triptych.pdf"

_STRICT = ("--warningiserror", "--nitpick", "--keep-going")
_BROWSERS = (
    "google-chrome",  # first, since Ubuntu denies some builds of Chromium their sandbox
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
#: The program below exits with this plus the error's number, if the system refused it something.
_SYSTEM = 100
_PROGRAM = f"""
import json, sys, jupyter_book.sphinx, myst_nb.sphinx_ext, sphinx_book_theme
from jupyter_book.cli.main import main
try:
    main(json.load(sys.stdin))
except (RuntimeError, OSError) as failure:  # Sphinx has already said why
    error = failure
    while error and not getattr(error, "errno", None):
        error = error.__cause__ or error.__context__
    sys.exit({_SYSTEM} + error.errno if error else 1)
"""


@contextmanager
def jupyter_book(variables: dict[str, str]) -> Iterator[Builder]:
    """Start Jupyter Book for one build, so that its slow imports can overlap other work."""
    # -P: import none of the reader's modules. -B: write nothing into the installed book.
    command = [sys.executable, "-P", "-B", "-X", "utf8", "-c", _PROGRAM]
    with Popen(
        command,
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=PIPE,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {REPOSITORY_VARIABLE: ""} | variables,
    ) as process:

        def build(source: Path, out: Path, *options: str) -> None:
            # --all, because pages quote one another.
            arguments = ["build", str(source), "--path-output", str(out), "--all", "--quiet"]
            _, errors = process.communicate(json.dumps([*arguments, *options]))
            if (number := process.returncode - _SYSTEM) > 0:
                raise OSError(number, os.strerror(number), str(out / "_build"))
            if process.returncode:
                raise ChapterError(errors.strip())

        try:
            yield build
        finally:
            process.kill()


def build_book(out: Path, repository: str = "", pdf: Path | None = None) -> Path:
    """Build the site in `out`/_build/html, failing on any warning, and return its first page.

    The site offers the `pdf` for download, if one is given.
    """
    site = _folder(out / "_build" / "html")
    (site / PDF).unlink(missing_ok=True)  # An earlier build's may be out of date.
    if pdf:
        shutil.copyfile(pdf, site / PDF)
    with jupyter_book({REPOSITORY_VARIABLE: repository}) as build:
        build(ROOT, out, *_STRICT)
    return site / "index.html"


def build_pdf(out: Path, repository: str = "") -> Path:
    """Write `out`/_build/triptych.pdf from the stored outputs, and return its path."""
    if not (browser := find_browser()):
        raise InputError(
            "--pdf prints the book with Chromium, Chrome or Edge, and none was found. Install one,"
            f" or set {BROWSER_VARIABLE} to its path. TeX is not needed."
        )
    target = _folder(out / "_build") / PDF
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as work,
        jupyter_book({REPOSITORY_VARIABLE: repository, BROWSER_VARIABLE: browser}) as build,
    ):
        build(ROOT, Path(work), "--builder", "singlehtml", *_STRICT)
        return Path(shutil.copyfile(Path(work, "_build", "singlehtml", PDF), target))


def build_page(build: Builder, notebook: Path) -> None:
    """Write index.html, and the files that it loads, beside a rerun's notebook."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["local_extensions"] = {"_ext": str(ROOT / "book")}
    options = config["sphinx"]["config"]
    # One page has nothing to search, and no other page to lead to.
    options |= {"html_sidebars": {"**": []}, "html_copy_source": False}
    options["html_theme_options"] |= {
        "disable_search": True,
        "article_header_start": [],
        "article_header_end": ["report-buttons.html"],
    }
    with TemporaryDirectory() as temporary:
        source = Path(temporary)
        shutil.copyfile(notebook, source / "index.ipynb")
        (source / "_toc.yml").write_text("format: jb-book\nroot: index\n", encoding="utf-8")
        (source / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
        build(source, source)
        for name in ("index.html", "_static", "_images"):
            if (built := source / "_build" / "html" / name).exists():
                shutil.move(built, notebook.parent / name)


def find_browser() -> str | None:
    """Return the browser that `TRIPTYCH_BROWSER` names, or else one that is installed."""
    names = [os.environ[BROWSER_VARIABLE]] if os.environ.get(BROWSER_VARIABLE) else _BROWSERS
    return next(filter(None, map(shutil.which, names)), None)


def _folder(path: Path) -> Path:
    for file in filter(Path.is_file, (path, *path.parents)):
        raise InputError(f"{file} is a file, where the build needs a folder. Move or rename it.")
    path.mkdir(parents=True, exist_ok=True)
    return path
