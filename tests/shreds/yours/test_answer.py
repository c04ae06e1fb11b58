"""What is said and saved about a reader's pieces and strips, without running a chapter."""

import re
import warnings
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from triptych.report import show
from triptych.report.claims import Statement
from triptych.report.outputs import FOLDER_VARIABLE
from triptych.runner.answer import plain
from triptych.shreds import Strips, cosine_similarity, greedy, smooth_page, strips_table
from triptych.shreds.images.shredder import shred, typeset
from triptych.shreds.yours import analyse, answer, read


@pytest.fixture
def said(monkeypatch, tmp_path):
    """Call steps of `answer`, and return their `text` and `claims`. Files go to `tmp_path/out`.

    They must give no warning, and make sentences that read properly.
    """
    outputs = []
    monkeypatch.setattr(show, "_display", lambda _, meta: outputs.append({"metadata": meta}))
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    monkeypatch.setenv(show.NO_PICTURES_VARIABLE, "1")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "out"))
    (tmp_path / "out").mkdir()

    def call(step, *arguments):
        outputs.clear()
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            step(*arguments)
        statements = list(filter(None, map(Statement.from_output, outputs)))
        text = " ".join(line for each in statements for line in plain(each.markdown))
        assert not re.findall(r"\b(?:n/a|nan|None)\b", text)
        return SimpleNamespace(
            text=text,
            claims={name: c.value for each in statements for name, c in each.claims.items()},
            chief=[each.name for each in statements if each.chief],
        )

    return call


def reassembled(pictures, folder, **options):
    for name, picture in pictures.items():
        Image.fromarray(picture).save(folder / f"{name}.png")
    return analyse.analyse(read.read_bag(folder, **options))


@pytest.fixture(scope="module")
def static(tmp_path_factory):
    dots = np.random.default_rng(0).random((12, 100, 12)) > 0.15
    pictures = dict(enumerate(dots.repeat(4, axis=1).repeat(4, axis=2)))
    return reassembled(pictures, tmp_path_factory.mktemp("static"))


def test_pictures_of_static_get_the_bad_news_first(static, said):
    text = said(answer.state_answer, static).text
    weakest = said(answer.state_weakest_joins, static).claims
    assert text.startswith("Most joins are doubtful")
    assert f"{weakest['weakest.1.left']} → {weakest['weakest.1.right']}" in text
    shown = said(answer.show_pages, static)
    assert shown.chief == ["front"]
    assert "A red line marks a doubtful join." in shown.text
    assert "dashed line" not in text + shown.text


def test_nothing_is_said_of_absent_sheets_or_corrections_but_the_claim_is_made(static, said):
    assert said(answer.show_sheets, static.bag).text == ""
    assert said(answer.state_corrections, static.bag).text == ""
    assert said(answer.state_answer, static).claims["interventions"] == "none"


def test_pages_of_unequal_width_are_saved_without_a_warning(static, said, tmp_path):
    pages = [replace(static.pages[0], layout=[row]) for row in (["a", "b", "c"], ["d", "e"])]
    said(answer.save_tables, replace(static, pages=pages))
    assert (tmp_path / "out/layout.csv").read_text().split() == ["a,b,c", "d,e,"]


def test_both_faces_of_a_grid_are_shown_with_their_names_apart(said, tmp_path):
    front, back = (typeset(text, seed=1, width=640, height=720) for text in ("english", "chinese"))
    result = reassembled(shred(front, 4, 8, back=back, seed=0).pieces.pictures, tmp_path)
    assert "were laid out as a page of 4 × 8" in said(answer.state_answer, result).text
    assert said(answer.state_assumptions, result).claims["assumed.Faces.Answer"].startswith("two")
    shown = said(answer.show_pages, result)
    assert shown.chief == ["front"]
    assert shown.text.count("The name of each of those pieces.") == 2


def test_cuts_that_no_pattern_crosses_are_called_undecidable_first(said, tmp_path):
    squares = np.random.default_rng(0).random((21, 30, 1)) > 0.5
    pictures = dict(enumerate(np.kron(squares, np.ones((10, 10), bool))))
    result = reassembled(pictures, tmp_path)
    assert said(answer.state_answer, result).text.startswith("The edges cannot decide")
    assert said(answer.show_pages, result).chief == ["front"]


@pytest.mark.parametrize("scored", [True, False])
def test_strips_of_pure_noise_get_the_bad_news_first(said, scored, tmp_path):
    left, right = np.random.default_rng(0).normal(size=(2, 12, 4))
    given = Strips(tuple(map(str, range(12))), left, right, np.arange(12) if scored else None)
    file = read.FeatureFile(name="noise.csv", strips=given)
    strips = file.prepared(seed=0)
    ordering = analyse.judge_order(strips, greedy(cosine_similarity(strips)), "greedy", seed=0)
    stated = said(answer.state_order, file, ordering)
    assert stated.text.startswith("No order was found that beats chance.")
    said(answer.save_order, ordering)
    ids = pd.read_csv(tmp_path / "out/order.csv").id
    right_joins = np.mean([b == a + 1 for a, b in pairwise(ids)])
    assert stated.claims["clean_accuracy"] == (pytest.approx(right_joins) if scored else None)


def test_the_answer_counts_the_lines_left_out(said, monkeypatch):
    page = smooth_page(n_strips=5, seed=1)
    table = strips_table(page)
    table.attrs["left_out"] = [(1, "a title"), (9, "a note")]
    monkeypatch.setattr("triptych.shreds.yours.read.edge_values.read_table", lambda *_, **__: table)
    ordering = analyse.judge_order(page, page.truth, "hand", seed=0)
    text = said(answer.state_order, read.read_features("strips.csv"), ordering).text
    assert "titles or notes: 2 lines (line 1, line 9)." in text
