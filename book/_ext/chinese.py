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
    """Write the Chinese glyphs that the built pages use, for machines that have no such font."""
    if error:
        return
    site = Path(app.outdir)
    text = "".join(page.read_text(encoding="utf-8") for page in site.rglob("*.html"))
    if not (glyphs := set(re.findall(_GLYPH, text))):
        return

    from fontTools.subset import Subsetter
    from fontTools.ttLib import TTFont
    from noto_cjk_sans_otc import FONT_PATH

    font, subsetter = TTFont(FONT_PATH, fontNumber=2), Subsetter()
    subsetter.populate(text="".join(glyphs))
    subsetter.subset(font)
    font.save(site / "_static" / "chinese.otf")
