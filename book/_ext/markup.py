"""The pieces of MyST Markdown that several kinds of page use."""

import os
import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from triptych.runner.build import REPOSITORY_VARIABLE

_SIGN_BETWEEN_NUMBERS = re.compile(r"(?<=[\d%]) (?P<sign>±|×|to) (?=\d)")  # 83% ± 2%
_DASH_BETWEEN_NUMBERS = re.compile(r"(?<=\d)–(?=\d)")  # 3–5


def repository() -> str:
    """Return the repository's address, which is empty unless the build was given one."""
    return os.environ.get(REPOSITORY_VARIABLE, "")


def anchor(chapter: str, position: int | str) -> str:
    """Return the label of a chapter's statement, counted from 0, or of a part that has a name."""
    prefix = chapter.replace("/", "-")
    if isinstance(position, int):
        return f"{prefix}-result-{position}"
    return f"{prefix}-{position}"


def directive(name: str, argument: str, body: str, css_class: str = "results") -> str:
    """Return a MyST directive, such as a table whose `argument` is its caption."""
    return f":::{{{name}}} {argument}\n:class: {css_class}\n\n{body}\n:::"


def figure_cell(picture: NotebookNode, caption: str, label: str = "") -> NotebookNode:
    """Return a cell that shows a stored picture. With no label, it is a report's chief figure."""
    figure = {"caption": caption}
    if label:
        figure["name"] = label
    else:
        figure["classes"] = "chief"
    options = {"figure": figure, "image": {"alt": picture.data["text/plain"]}}
    metadata = {"tags": ["remove-input"], "mystnb": options}
    return new_code_cell("# myst-nb skips empty cells", outputs=[picture], metadata=metadata)


def version_list(versions: dict[str, str]) -> str:
    """Return names with their versions, beginning with Triptych's and Python's."""
    leading = [name for name in ("triptych", "python") if name in versions]
    others = [name for name in versions if name not in leading]
    return ", ".join(f"{name} {versions[name]}" for name in leading + others)


def unbroken(text: str) -> str:
    """Keep each range, size, or mean and its spread, on one line."""
    text = _SIGN_BETWEEN_NUMBERS.sub("\N{NO-BREAK SPACE}\\g<sign>\N{NO-BREAK SPACE}", text)
    return _DASH_BETWEEN_NUMBERS.sub("–\N{WORD JOINER}", text)
