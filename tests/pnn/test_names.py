from typing import get_args

from triptych.pnn import SEARCHES
from triptych.pnn.plots import SEARCH_COLOURS, SEARCH_NAMES
from triptych.pnn.yours.answer.plots import _MARKERS
from triptych.runner import catalogue


def test_every_search_has_a_name_a_colour_a_marker_and_a_place_in_the_chapter():
    cells = catalogue.read(catalogue.chapter_path("pnn/yours")).cells
    types = {}
    exec(next(cell.source for cell in cells if catalogue.has_tag(cell, "ranges")), types)
    assert set(SEARCHES) == set(SEARCH_NAMES) == set(get_args(types["Search"]))
    assert set(SEARCH_COLOURS) == set(SEARCH_NAMES.values())
    assert len(_MARKERS) >= len(SEARCHES)
