"""What a reader can work on a chapter's page: sliders, and sections that unfold."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from nbformat import NotebookNode

from triptych.report.claims import Statement
from triptych.runner.catalogue import has_tag

_HEADING = re.compile(r"^(?P<level>#{2,4}) (?P<title>.+)", re.MULTILINE)
_FOLDED_LEVEL = "####"


def slider(caption: Statement, pictures: Sequence[str], figure: str) -> str:
    """Return the element that `book.js` turns into a slider, for the figure with this label."""
    assert caption.slider
    steps = caption.slider["steps"]
    templates = caption.slider["templates"]
    frames = []
    for step, template, picture in zip(steps, templates, pictures, strict=True):
        text = MarkdownIt().renderInline(caption.fill(template))
        frames.append(
            f'<template data-step="{escape(step)}" data-webp="{picture}">{text}</template>'
        )
    start = f'<frame-slider for="{figure}" label="{escape(caption.slider["label"])}">'
    return "\n".join([start, *frames, "</frame-slider>"])


def fold(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Fold everything from a fourth-level heading to the next heading, which must come.

    A sentence that is tagged as a `conclusion` stays in sight, below its fold.
    """
    is_open = False
    conclusions: list[str] = []  # of the open fold

    def rewrite(heading: re.Match[str]) -> str:
        """Close any open fold before a heading, and open another if the heading starts one."""
        nonlocal is_open
        closing = ""
        if is_open:
            closing = "\n</details>\n\n" + "".join(conclusions)
            conclusions.clear()
        is_open = heading["level"] == _FOLDED_LEVEL
        if not is_open:
            return closing + heading[0]
        return f'{closing}<details class="fold"><summary>{escape(heading["title"])}</summary>\n'

    for cell in cells:
        if cell.cell_type != "markdown":
            continue
        if is_open and has_tag(cell, "conclusion"):
            conclusions.append(f"{cell.source}\n\n")
            cell.source = ""
        else:
            cell.source = _HEADING.sub(rewrite, cell.source)
    return cells
