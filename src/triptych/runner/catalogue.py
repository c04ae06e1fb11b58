"""Find chapters, and read what their notebooks hold."""

import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode

from triptych import ROOT, __version__
from triptych.errors import unknown
from triptych.report.claims import Claim, Statement

NOTEBOOKS = ROOT / "notebooks"

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "matplotlib", "numba", "jax", "ortools")


def parts() -> dict[str, list[str]]:
    """Return the names of the chapters in each part of the book, in reading order."""
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    files = {part["caption"]: [c["file"] for c in part["chapters"]] for part in contents["parts"]}
    chapters = {
        caption: [f.removeprefix("notebooks/") for f in listed if f.startswith("notebooks/")]
        for caption, listed in files.items()
    }
    return {caption: names for caption, names in chapters.items() if names}


def chapter_names() -> list[str]:
    """Return every chapter's name, in reading order."""
    return [name for names in parts().values() for name in names]


def chapter_path(name: str) -> Path:
    """Return a chapter's notebook file, or refuse the name and suggest the nearest."""
    # Tab completion in a checkout gives the file's path, which is just as clear.
    name = name.replace("\\", "/").removeprefix("notebooks/").removesuffix(".ipynb")
    # An author may run a draft that the table of contents does not list yet.
    if name not in map(chapter_name, NOTEBOOKS.glob("*/*.ipynb")):
        raise unknown("chapter", name, chapter_names())
    return NOTEBOOKS / f"{name}.ipynb"


def chapter_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def read(path: Path) -> NotebookNode:
    return nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)


def write(notebook: NotebookNode, path: Path) -> None:
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def title(notebook: NotebookNode) -> str:
    return str(notebook.cells[0].source.partition("\n")[0].lstrip("# "))


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def statements(cells: Iterable[NotebookNode]) -> Iterator[Statement]:
    """Yield the statements in the cells' outputs."""
    for cell in cells:
        yield from filter(None, map(Statement.from_output, cell.get("outputs", ())))


def claims(notebook: NotebookNode) -> dict[str, Claim]:
    """Return a notebook's claims by name, those of its answer first."""
    found: dict[str, Claim] = {}
    for statement in statements(sorted(notebook.cells, key=lambda c: not has_tag(c, "answer"))):
        for name, claim in statement.claims.items():
            if found.setdefault(name, claim).value != claim.value:
                raise ValueError(f"The name {name!r} is given to two different values.")
    return found


def versions() -> dict[str, str]:
    """Return the versions of the software that results depend on."""
    found = {"triptych": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found
