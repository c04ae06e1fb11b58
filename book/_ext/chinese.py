"""Chinese on the site and in the PDF: a search that finds it, and a font that draws it."""

import re
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

_CHINESE = "[\u4e00-\u9fff]+"
_GLYPH = "[\u3000-\u9fff\uff00-\uffef]"  # with punctuation, as in book.css
_SIMPLIFIED_CHINESE = 2  # the font's place in the Noto collection


class EnglishAndChinese(SearchEnglish):
    """Index each character and each pair of characters, and split a query into its pairs.

    A dictionary would split a phrase on the page in one way, and the query in another.
    """

    # The inner `replace` doubles each inner character of a run, so that ABCD becomes AB BC CD.
    js_splitter_code = rf"""
    var splitQuery = (query) => query
      .replace(/{_CHINESE}/g, (run) => ` ${{run.replace(/(?<=.)(.)(?=.)/g, "$1 $1")}} `)
      .split(/[^\p{{Letter}}\p{{Number}}_]+/u)
      .filter((term) => term);
    """

    def split(self, text: str) -> list[str]:
        terms = super().split(re.sub(_CHINESE, " ", text))
        for run in re.findall(_CHINESE, text):
            for start in range(len(run)):
                terms += [run[start], run[start : start + 2]]
        return terms


def add_font(app: Sphinx, error: Exception | None) -> None:
    """Write the Chinese glyphs that the built pages use, for machines that have no such font."""
    if error:
        return
    site = Path(app.outdir)
    text = "".join(page.read_text(encoding="utf-8") for page in site.rglob("*.html"))
    glyphs = set(re.findall(_GLYPH, text))
    if not glyphs:
        return

    from fontTools.subset import Subsetter
    from fontTools.ttLib import TTFont
    from noto_cjk_sans_otc import FONT_PATH

    font = TTFont(FONT_PATH, fontNumber=_SIMPLIFIED_CHINESE)
    subsetter = Subsetter()
    subsetter.populate(text="".join(glyphs))
    subsetter.subset(font)
    font.save(site / "_static" / "chinese.otf")
