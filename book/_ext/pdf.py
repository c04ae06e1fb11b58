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
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pdf-header-footer",
    "--generate-pdf-document-outline",
    "--virtual-time-budget=600000",
)

_ID = re.compile(r' id="([^"]+)"')
_LINK_TO_DOWNLOAD = re.compile(r' href="(?!https?:)[^"]*\.(?:png|ipynb)"')
#: A link within the site. Sphinx gives one to a heading two anchors: page.html#chapter#heading.
_LINK_TO_ANCHOR = re.compile(r'href="[\w./]*#(?P<anchors>[^"]+)"')


def print_book(app: Sphinx, error: Exception | None) -> None:
    """Print the page that a one-page build has written, if the build was given a browser."""
    browser = os.environ.get(BROWSER_VARIABLE)
    if error or app.builder.name != "singlehtml" or not browser:
        return
    site = Path(app.outdir)
    # The page's addresses are relative to the top folder, though it is written below that.
    html = (site / "book" / "index.html").read_text(encoding="utf-8")
    book: Any = BeautifulSoup(_link_within(html), "html.parser")
    _set_chapters(book)
    for folded in book.select("details.fold, .parameters details"):
        folded["open"] = ""

    # The browser cannot look up a link's page, so a first printing finds the numbers.
    draft = _print(browser, book, site / "draft.pdf")
    _number_contents(book, draft)
    _print(browser, book, site / PDF)


def _link_within(html: str) -> str:
    """Point links at this one page. Chapters share heading ids, so those lead to the chapter."""
    id_counts = Counter(_ID.findall(html))

    def point_within(link: re.Match[str]) -> str:
        anchors = link["anchors"].split("#")
        is_unique = id_counts[anchors[-1]] == 1
        target = anchors[-1] if is_unique else anchors[0]
        return f'href="#{target}"'

    html = _LINK_TO_DOWNLOAD.sub("", html)  # a PDF has no files beside it
    return _LINK_TO_ANCHOR.sub(point_within, html)


def _set_chapters(book: Any) -> None:
    """Give each chapter its own pages and running head, and each part a heading to bookmark."""
    page_rules: list[str] = []
    for part in book.select("nav .caption"):
        del part["role"]  # or the contents' captions would become bookmarks
        for place, link in enumerate(part.find_next_sibling("ul").select("a")):
            name = f"chapter{len(page_rules)}"
            chapter = _anchor_at_heading(book, link["href"], name)
            chapter["style"] = f"page: {name}"
            if place == 0:
                chapter.insert(0, book.new_tag("h1", string=part.text))
            page_rules.append(_running_head(name, left=part.text, right=link.text))
    book.head.append(book.new_tag("style", string="\n".join(page_rules)))


def _anchor_at_heading(book: Any, address: str, name: str) -> Any:
    """Return the chapter at `address`, and lead all links to it to its heading, as `name`.

    Sphinx marks a chapter just before its page break, and so on the page before.
    """
    marker = book.find(id=address.removeprefix("#"))
    chapter = marker.find_next_sibling("section")
    marker.decompose()
    chapter.h2["id"] = name
    for link in book.select(f'a[href="{address}"]'):
        link["href"] = f"#{name}"
    return chapter


def _running_head(page_name: str, *, left: str, right: str) -> str:
    """Return the CSS rule that heads the pages of one name."""
    # JSON quotes a string as CSS does.
    left_box = f"@top-left {{ content: {json.dumps(left, ensure_ascii=False)} }}"
    right_box = f"@top-right {{ content: {json.dumps(right, ensure_ascii=False)} }}"
    return f"@page {page_name} {{ {left_box} {right_box} }}"


def _number_contents(book: Any, draft: Path) -> None:
    """Give each link of the contents the number of its page in the `draft`."""
    from pypdf import PdfReader

    reader = PdfReader(draft)
    destinations = reader.named_destinations
    for link in book.select("nav a"):
        destination = destinations["/" + link["href"].removeprefix("#")]
        index = reader.get_destination_page_number(destination) or 0
        link["data-page"] = index + 1


def _print(browser: str, book: BeautifulSoup, target: Path) -> Path:
    site = target.parent
    page = site / "print.html"
    page.write_text(str(book), encoding="utf-8")
    options = [*_OPTIONS, f"--user-data-dir={site / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--no-sandbox")  # Chromium will not start as root otherwise
    command = [browser, *options, f"--print-to-pdf={target}", page.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if not target.exists():
        raise SphinxError(f"{browser} could not print the book.\n{done.stderr[-2000:]}")
    return target
