"""The controls on a result, given true layouts, so that no matching is needed."""

import numpy as np
import pytest

from triptych.shreds import Page, Pieces
from triptych.shreds.images.plausible import are_chads, is_several_pages
from triptych.shreds.images.shredder import typeset


def page_of(picture, rows, columns):
    grid = [np.split(row, columns, axis=1) for row in np.split(picture, rows)]
    layout = [[f"{r}-{c}" for c in range(columns)] for r in range(rows)]
    pictures = {f"{r}-{c}": part for r, row in enumerate(grid) for c, part in enumerate(row)}
    return Page(
        pieces=Pieces(pictures),
        layout=layout,
        joins=[],
        turned=[],
        blank=[],
        undecided=[],
        way_up_known=True,
    )


@pytest.mark.parametrize("text", ["english", "chinese"])
@pytest.mark.parametrize(("width", "height"), [(720, 900), (900, 720)])
@pytest.mark.parametrize("rows", [2, 3, 5])
def test_two_pages_in_one_grid_are_told_from_one(text, width, height, rows):
    pages = [typeset(text, seed=seed, width=width, height=height) for seed in (0, 1)]
    assert not any(is_several_pages(page_of(page, rows, 6)) for page in pages)
    if width > height:  # Two such pages make the shape of one, so only equal margins tell.
        pages[1] = pages[0][:, ::-1]
    assert is_several_pages(page_of(np.vstack(pages), 2 * rows, 6))


def test_short_strips_with_their_margins_are_not_chads():
    page = typeset("english", seed=0, width=720, height=900)
    assert not are_chads([page_of(page, 1, 10)] * 2)
    assert are_chads([page_of(page[y : y + 300], 1, 20) for y in (100, 410)])
