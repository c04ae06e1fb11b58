from dataclasses import replace

import numpy as np
import pytest

from triptych.shreds import Page, Pieces
from triptych.shreds.images import alternatives
from triptych.shreds.images.corrections import Corrections
from triptych.shreds.images.page import Join
from triptych.shreds.images.shredder import typeset

PRINTED = typeset("english", seed=1, width=560, height=700)
STRIPS = dict(zip("abcdefgh", np.split(PRINTED, 8, axis=1), strict=True))


def wrong_page(pictures, row, doubted, turned=()):
    return Page(
        pieces=Pieces(pictures),
        layout=[list(row)],
        joins=[Join(*doubted, confidence=0)],
        turned=list(turned),
        blank=[],
        undecided=[],
        way_up_known=True,
    )


def pairs(choice):
    return {seam.left + seam.right for seam in choice.others}


def test_the_true_partners_of_a_wrong_join_are_offered_and_drawn_as_printed():
    pictures = STRIPS | {"d": STRIPS["d"][::-1, ::-1]}
    pages = [wrong_page(pictures, "abcfgdeh", "cf", turned="d")]
    [choice] = alternatives.find_choices(pages, Corrections(), seed=0)
    assert pairs(choice) == {"cd", "ef"}
    assert all(seam.score > choice.made.score for seam in choice.others)
    _, *drawn = alternatives.seam_pictures(pages, choice)
    for seam, picture in zip(choice.others, drawn, strict=True):
        true = np.hstack([STRIPS[seam.left], STRIPS[seam.right]])
        assert picture[:, :140].tobytes() in true.tobytes()


def test_a_partner_may_be_on_another_page_but_never_against_a_correction():
    pages = [wrong_page(STRIPS, "abcfg", "cf"), wrong_page(STRIPS, "deh", "eh")]
    first, second = alternatives.find_choices(pages, Corrections(split=[("e", "f")]), seed=0)
    assert "cd" in pairs(first) and "gh" in pairs(second)
    assert "ef" not in pairs(first) | pairs(second)


def test_in_a_large_bag_only_the_most_doubtful_pages_are_searched(monkeypatch):
    monkeypatch.setattr(alternatives, "TOGETHER", 4)
    monkeypatch.setattr(alternatives, "MOST_SEARCHED", 4)
    worse = replace(wrong_page(STRIPS, "egfh", "eg"), joins=[Join("e", "g", confidence=-1)])
    [choice] = alternatives.find_choices(
        [wrong_page(STRIPS, "acbd", "ac"), worse], Corrections(), 0
    )
    assert (choice.number, pairs(choice)) == (2, {"ef", "fg"})


def test_pieces_cut_across_the_page_are_offered_the_piece_below():
    bands = dict(zip("abcdefg", np.split(PRINTED[37:527], 7), strict=True))
    page = replace(wrong_page(bands, "", "bd"), layout=[[name] for name in "abdcefg"])
    [choice] = alternatives.find_choices([page], Corrections(), seed=0)
    assert pairs(choice) & {"bc", "cd"}
    assert alternatives.seam_pictures([page], choice)[0].shape[0] == pytest.approx(140, abs=1)
