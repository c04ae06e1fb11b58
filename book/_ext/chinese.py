"""Chinese on the site and in the PDF: a search that finds it, and a font that draws it."""

import re
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

_CHINESE = "[\u4e00-\u9fff]+"
_GLYPH = "[\u3000-\u9fff\uff00-\uffef]"  # with punctuation, as in book.css


class EnglishAndChinese(SearchEnglish):
    """Index each character and each pair of characters, and split a query into its pairs.

    A dictionary would split a phrase on the page in one way, and the query in another.
    """

    js_splitter_code = rf"""
    var splitQuery = (query) => query
      .replace(/{_CHINESE}/g, (run) => ` ${{run.replace(/(?<=.)(.)(?=.)/g, "$1 $1")}} `)
      .split(/[^\p{{Letter}}\p{{Number}}_]+/u)
      .filter((term) => term);
    """

    def split(self, text: str) -> list[str]:
        runs = re.findall(_CHINESE, text)
        pieces = [run[k : k + size] for run in runs for k in range(len(run)) for size in (1, 2)]
        return super().split(re.sub(_CHINESE, " ", text)) + pieces


def add_font(app: Sphinx, error: Exception | None) -> None:
    """Give a site or a report the Chinese glyphs that its pages use, if they use any."""
    pages = (site := Path(app.outdir)).rglob("*.html")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    if not error and app.builder.name == "html" and re.search(_GLYPH, text):
        write_font(text, site)


def write_font(text: str, site: Path) -> None:
    """Write the glyphs that `text` needs, for machines that have no Chinese font."""
    from fontTools.subset import Subsetter
    from fontTools.ttLib import TTFont
    from noto_cjk_sans_otc import FONT_PATH

    font, subsetter = TTFont(FONT_PATH, fontNumber=2), Subsetter()
    subsetter.populate(text="".join(set(re.findall(_GLYPH, text))))
    subsetter.subset(font)
    font.save(site / "_static" / "chinese.otf")
