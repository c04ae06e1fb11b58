import csv
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from triptych import InputError
from triptych.shreds import (
    Pieces,
    cosine_similarity,
    edge_features,
    exact_order,
    layout_accuracy,
    read_pieces,
    reassemble,
)
from triptych.shreds.images.shredder import shred, typeset

ENGLISH = typeset("english", seed=1, width=640, height=720)
CHINESE = typeset("chinese", seed=1, width=640, height=720)
GRID = shred(ENGLISH, 4, 8, seed=0)
TWO_FACED = shred(ENGLISH, 4, 8, back=CHINESE, seed=0)
STRIPS = shred(ENGLISH, 1, 10, seed=0)


@pytest.fixture(scope="module")
def two_faced_page():
    return reassemble(TWO_FACED.pieces)


def made(page):
    return {pair for row in page.layout + page.back for pair in pairwise(row)}


@pytest.mark.parametrize("printed", [ENGLISH, CHINESE], ids=["english", "chinese"])
@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.usefixtures("learn_once")
def test_the_page_comes_back_pixel_for_pixel(printed, rows):
    page = reassemble(shred(printed, rows, 8, seed=0).pieces)
    assert np.array_equal(page.picture(), printed)
    assert [join[:2] for join in page.joins] == [p for row in page.layout for p in pairwise(row)]


def test_a_page_with_two_faces_comes_back_on_both(two_faced_page):
    page = two_faced_page
    faces = {page.picture(layout).tobytes() for layout in (page.layout, page.back)}
    assert faces == {ENGLISH.tobytes(), CHINESE.tobytes()}


@pytest.mark.usefixtures("learn_once")
def test_a_cut_through_blank_paper_leaves_the_face_undecided_until_the_rows_below_are_flipped():
    front = ENGLISH.copy()
    front[330:390] = 255
    back = front[:, ::-1]  # the same lines, or their spacing would tell the faces apart
    pieces = shred(front, 4, 8, back=back, seed=0).pieces
    page = reassemble(pieces, rows=4)
    assert 2 in page.undecided
    assert 2 not in reassemble(pieces, rows=4, flip=[row[0] for row in page.layout[2:]]).undecided


def test_names_and_their_order_change_nothing():
    noisy = shred(ENGLISH, 4, 8, lost=3, noise=0.3, seed=0).pieces
    new = {name: f"x{999 - int(name)}" for name in reversed(list(noisy.pictures))}
    first, second = (
        reassemble(pieces) for pieces in (noisy, Pieces({new[n]: noisy.pictures[n] for n in new}))
    )
    assert [[new[name] for name in row] for row in first.layout] == second.layout
    assert [j.confidence for j in first.joins] == [j.confidence for j in second.joins]


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_upside_down_strips_are_turned_and_latin_text_shows_the_way_up(share):
    cut = shred(typeset("english", seed=1), 1, 12, turned=share, stretch=3, lost=1, seed=0)
    page = reassemble(cut.pieces)
    assert (page.layout, {*page.turned}, page.way_up_known) == (cut.layout, cut.turned, True)


@pytest.mark.usefixtures("learn_once")
def test_chinese_text_leaves_the_way_up_undecided_until_a_person_flips_it():
    cut = shred(CHINESE, 1, 8, turned=1, seed=0)
    page = reassemble(cut.pieces)
    assert (page.layout, page.way_up_known) == ([cut.layout[0][::-1]], False)
    assert np.array_equal(reassemble(cut.pieces, flip=["003"]).picture(), CHINESE)


def test_blank_strips_are_set_aside_and_listed():
    cut = shred(np.pad(ENGLISH, ((0, 0), (128, 64)), constant_values=255), 1, 13, seed=0)
    page = reassemble(cut.pieces)
    (row,) = cut.layout
    assert (page.layout, page.blank) == ([row[2:-1]], sorted([*row[:2], row[-1]]))


def test_missing_pieces_and_uneven_sizes_still_give_a_page():
    cut = shred(ENGLISH, 4, 8, missing=2, seed=0)
    rng = np.random.default_rng(0)
    trimmed = {
        name: grey[: 180 - rng.integers(3), : 80 - rng.integers(3)]
        for name, grey in cut.pieces.pictures.items()
    }
    page = reassemble(Pieces(trimmed))
    assert sorted(name for row in page.layout for name in row) == sorted(trimmed)
    assert len(page.layout) == 4
    assert layout_accuracy(page.layout, cut.layout) > 0.8


@pytest.mark.parametrize("cut", [STRIPS, GRID, TWO_FACED], ids=["strips", "grid", "two faces"])
@pytest.mark.usefixtures("learn_once")
def test_even_mistaken_corrections_are_obeyed(cut):
    wrong = (cut.layout[0][1], cut.layout[-1][5])
    right = tuple(cut.layout[0][3:5])
    page = reassemble(cut.pieces, join=[wrong], split=[right])
    assert wrong in made(page)
    assert right not in made(page)
    assert sum(map(len, page.layout)) == len(cut.pieces)
    assert layout_accuracy(page.layout + page.back, cut.layout) > 0.4


@pytest.mark.usefixtures("learn_once")
def test_rows_go_above_and_turn_over_as_a_person_says(two_faced_page):
    first, _, third, _ = GRID.layout
    layout = reassemble(GRID.pieces, above=[(third[0], first[4])]).layout
    assert layout.index(first) == layout.index(third) + 1
    plain = two_faced_page
    flipped = reassemble(TWO_FACED.pieces, flip=[plain.back[1][0]])
    assert flipped.layout == [plain.layout[0], plain.back[1], *plain.layout[2:]]
    assert reassemble(STRIPS.pieces, turn=["004"]).turned == ["004"]


@pytest.mark.parametrize(
    ("cut", "corrections", "message"),
    [
        (GRID, {"join": [("001", "002")], "split": [("001", "002")]}, "join 001 002 .* split 001"),
        (GRID, {"join": [("001", "002"), ("001", "003")]}, "join 001 003 contradicts join 001 002"),
        (GRID, {"join": [("001", "002"), ("002", "001")]}, "join 001 002, join 002 001"),
        (GRID, {"above": [("001", "002"), ("002", "001")]}, "above 001 002, above 002 001"),
        (GRID, {"join": [("001", "002")], "above": [("001", "002")]}, "above 001 002 .*join"),
        (GRID, {"join": [("001", "1")]}, "No piece is called '1'"),
        (GRID, {"join": list(pairwise(list(GRID.pieces.pictures)[:10]))}, "fails on join"),
        (STRIPS, {"above": [("001", "002")]}, "fails on above 001 002"),
        (TWO_FACED, {"join": [("001a", "002a")], "split": [("002b", "001b")]}, "split 002b 001b"),
        (TWO_FACED, {"join": [("001a", "001b")]}, "one piece twice"),
        (GRID, {"rows": 0}, "at least one row, not 0"),
        (GRID, {"rows": 500}, "cannot make 500 rows"),
    ],
)
@pytest.mark.usefixtures("learn_once")
def test_contradictory_corrections_are_refused_by_name(cut, corrections, message):
    with pytest.raises(InputError, match=message):
        reassemble(cut.pieces, **corrections)


def test_pieces_without_ink_are_refused():
    with pytest.raises(InputError, match="ink"):
        reassemble(shred(np.full((200, 200), 255, np.uint8), 2, 4, seed=0).pieces)


def test_edge_features_are_band_means_that_the_series_can_order():
    strips = edge_features(STRIPS.pieces, n_values=180)
    bands = (1 - STRIPS.pieces.pictures["004"][:, -1] / 255).reshape(180, 4).mean(axis=1)
    assert strips.right[4] == pytest.approx(bands, abs=1e-6)
    assert [strips.ids[i] for i in exact_order(cosine_similarity(strips)).order] == STRIPS.layout[0]


def outside(shared, name):
    folder = shared / "data" / "shreds" / name
    with folder.with_suffix(".truth.csv").open(encoding="utf-8") as file:
        return read_pieces(folder), list(csv.reader(file))


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5])
def test_the_contests_attachments_come_out_exactly(shared, number):
    pieces, truth = outside(shared, f"contest/attachment{number}")
    page = reassemble(pieces)
    for top, bottom in pairwise([0, *page.undecided, len(truth)]):  # faces may change at these
        assert truth[top:bottom] in (page.layout[top:bottom], page.back[top:bottom])
    assert len(page.undecided) <= 3 * (number == 5)


@pytest.mark.parametrize(
    ("name", "least"), [("marques-001", 1), ("isri-012-on-black", 1), ("isri-008", 1)]
)
def test_real_scans_come_out_even_with_strips_upside_down(shared, name, least):
    pieces, truth = outside(shared, f"scans/{name}")
    pictures = {n: g if int(n) % 3 else g[::-1, ::-1] for n, g in pieces.pictures.items()}
    contours = {n: c if int(n) % 3 else -c[::-1, ::-1] for n, c in pieces.contours.items()}
    page = reassemble(replace(pieces, pictures=pictures, contours=contours))
    assert {*page.turned} == {name for name in truth[0] if int(name) % 3 == 0}
    assert layout_accuracy(page.layout, truth) >= least
