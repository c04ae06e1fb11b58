"""What a reader can work on a chapter's page: sliders, and sections that unfold."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from nbformat import NotebookNode

from triptych.report.claims import Statement
from triptych.runner.catalogue import has_tag

_HEADING = re.compile(r"^(#{2,4}) (.+)", re.MULTILINE)


def slider(caption: Statement, pictures: Sequence[str], figure: str) -> str:
    """Return the element that `book.js` turns into a slider, for the figure with this label."""
    assert caption.slider
    frames = [
        f'<template data-step="{escape(step)}" data-webp="{picture}">'
        f"{MarkdownIt().renderInline(caption.fill(template))}</template>"
        for step, template, picture in zip(
            caption.slider["steps"], caption.slider["templates"], pictures, strict=True
        )
    ]
    start = f'<frame-slider for="{figure}" label="{escape(caption.slider["label"])}">'
    return "\n".join([start, *frames, "</frame-slider>"])


def fold(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Fold everything from a fourth-level heading to the next heading, which must come.

    A sentence that is tagged as a `conclusion` stays in sight, below its fold.
    """
    is_open, conclusions = False, list[str]()

    def rewrite(heading: re.Match[str]) -> str:
        nonlocal is_open
        end = "\n</details>\n\n" * is_open + "".join(conclusions)
        is_open = heading[1] == "####"
        conclusions.clear()
        start = f'<details class="fold"><summary>{escape(heading[2])}</summary>\n'
        return end + (start if is_open else heading[0])

    for cell in cells:
        if cell.cell_type == "markdown" and is_open and has_tag(cell, "conclusion"):
            conclusions.append(f"{cell.source}\n\n")
            cell.source = ""
        elif cell.cell_type == "markdown":
            cell.source = _HEADING.sub(rewrite, cell.source)
    return cells
