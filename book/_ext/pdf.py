"""Print the whole book as one PDF, with a browser of the Chromium family."""

import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.errors import SphinxError

from triptych.runner.build import BROWSER_VARIABLE, PDF

_OPTIONS = (
    "--headless --disable-gpu --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --no-pdf-header-footer"
    " --generate-pdf-document-outline --virtual-time-budget=600000"
)


def print_book(app: Sphinx, error: Exception | None) -> None:
    """Print the page that a one-page build has written, if the build was given a browser."""
    browser, site = os.environ.get(BROWSER_VARIABLE), Path(app.outdir)
    if error or app.builder.name != "singlehtml" or not browser:
        return
    # The page's addresses are relative to the top folder, though it is written below that.
    html = _link_within((site / "book" / "index.html").read_text(encoding="utf-8"))
    book: Any = BeautifulSoup(html, "html.parser")
    _set_chapters(book)

    # The browser cannot look up a link's page, so a first printing finds the numbers.
    from pypdf import PdfReader

    draft = PdfReader(_print(browser, book, site / "draft.pdf"))
    targets = draft.named_destinations
    for link in book.select("nav a"):
        target = targets["/" + link["href"].removeprefix("#")]
        link["data-page"] = (draft.get_destination_page_number(target) or 0) + 1
    _print(browser, book, site / PDF)


def _set_chapters(book: Any) -> None:
    """Give each chapter its own pages and running head, and each part a heading to bookmark."""
    heads = list[str]()
    for caption in book.select("nav .caption"):
        del caption["role"]  # or the contents' captions would become bookmarks
        for place, link in enumerate(caption.find_next_sibling("ul").select("a")):
            # Sphinx marks a chapter just before its page break, so on the page before.
            marker = book.find(id=link["href"].removeprefix("#"))
            chapter, name = marker.find_next_sibling("section"), f"chapter{len(heads)}"
            marker.decompose()
            for each in book.select(f'a[href="{link["href"]}"]'):
                each["href"] = f"#{name}"
            chapter.h2["id"], chapter["style"] = name, f"page: {name}"
            if place == 0:
                chapter.insert(0, book.new_tag("h1", string=caption.text))
            part, title = (json.dumps(tag.text, ensure_ascii=False) for tag in (caption, link))
            boxes = f"@top-left {{ content: {part} }} @top-right {{ content: {title} }}"
            heads.append(f"@page {name} {{ {boxes} }}")
    book.head.append(book.new_tag("style", string="\n".join(heads)))
    for folded in book.select("details.fold"):
        folded["open"] = ""


def _print(browser: str, book: BeautifulSoup, target: Path) -> Path:
    site = target.parent
    (site / "print.html").write_text(str(book), encoding="utf-8")
    options = [*_OPTIONS.split(), f"--user-data-dir={site / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--no-sandbox")  # Chromium will not start as root otherwise
    command = [browser, *options, f"--print-to-pdf={target}", (site / "print.html").as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if not target.exists():
        raise SphinxError(f"{browser} could not print the book.\n{done.stderr[-2000:]}")
    return target


def _link_within(html: str) -> str:
    """Point links at this one page. Chapters share heading ids, so those lead to the chapter."""
    ids = Counter(re.findall(r' id="([^"]+)"', html))

    def target(link: re.Match[str]) -> str:
        *_, last = anchors = link[1].split("#")
        return f'href="#{last if ids[last] == 1 else anchors[0]}"'

    html = re.sub(r' href="(?!https?:)[^"]*\.(?:png|ipynb)"', "", html)  # files that a PDF lacks
    return re.sub(r'href="[\w./]*#([^"]+)"', target, html)
