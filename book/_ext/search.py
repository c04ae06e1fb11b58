"""Let the site's search find Chinese, which has no spaces between its words."""

import re

from sphinx.search.en import SearchEnglish

_CHINESE = "[\u4e00-\u9fff]+"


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
