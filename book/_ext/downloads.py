"""What the site's menus for downloading and launching offer."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from _ext import generated
from triptych import ROOT
from triptych.runner.build import PDF


def offer_pdf(app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Add the whole book to every page's menu and footer, if the build has printed it."""
    if not (Path(app.outdir) / PDF).exists():
        return
    address = context["pathto"](PDF, resource=True)
    link = {
        "type": "link",
        "url": address,
        "text": "Whole book",
        "icon": "fas fa-book",
        "tooltip": "Download the book as one PDF",
    }
    for button in context["header_buttons"]:
        if button.get("label") == "download-buttons":
            button["buttons"].append(link)
    context["theme_extra_footer"] = f'<a href="{address}">Download the whole book as a PDF</a>'


def lead_binder_to_the_book(
    app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any
) -> None:
    """Make Binder open this page of the served book, where the theme would open its notebook."""
    for menu in context.get("header_buttons", ()):
        if menu.get("label") == "launch-buttons":
            for button in menu["buttons"]:
                repository, _, _ = button["url"].partition("?")
                button["url"] = f"{repository}?urlpath=triptych/{name}.html"


def fill_sources(app: Sphinx, error: Exception | None) -> None:
    """Put the generated tables and sentences into the Markdown files that a reader downloads."""
    sources = Path(app.outdir) / "_sources"
    for path in sources.rglob("*.md"):
        page = (ROOT / path.relative_to(sources)).read_text(encoding="utf-8")
        path.write_text(generated.expand(page), encoding="utf-8")
