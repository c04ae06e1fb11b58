"""The pieces of MyST Markdown that several kinds of page use."""

import os
import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from triptych.runner.build import REPOSITORY_VARIABLE


def repository() -> str:
    """Return the repository's address, which is empty unless the build was given one."""
    return os.environ.get(REPOSITORY_VARIABLE, "")


def anchor(chapter: str, position: int | str) -> str:
    """Return the label of a chapter's statement, counted from 0, or of a part that has a name."""
    return f"{chapter.replace('/', '-')}-{'result-' * isinstance(position, int)}{position}"


def directive(name: str, argument: str, body: str, css_class: str = "results") -> str:
    return f":::{{{name}}} {argument}\n:class: {css_class}\n\n{body}\n:::"


def figure_cell(picture: NotebookNode, caption: str, label: str = "") -> NotebookNode:
    """Return a cell that shows a stored picture as a figure."""
    figure = {"caption": caption} | ({"name": label} if label else {"classes": "chief"})
    options = {"figure": figure, "image": {"alt": picture.data["text/plain"]}}
    metadata = {"tags": ["remove-input"], "mystnb": options}
    return new_code_cell("# myst-nb skips empty cells", outputs=[picture], metadata=metadata)


def version_list(versions: dict[str, str]) -> str:
    first = sorted(versions, key=lambda name: (name != "triptych", name != "python"))
    return ", ".join(f"{name} {versions[name]}" for name in first)


def unbroken(text: str) -> str:
    """Keep each range, size, or mean and its spread, on one line."""
    text = re.sub(r"(?<=[\d%]) (±|×|to) (?=\d)", "\u00a0\\1\u00a0", text)
    return re.sub(r"(?<=\d)–(?=\d)", "–\u2060", text)
