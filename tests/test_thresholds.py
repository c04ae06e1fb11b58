"""Text that spells out a threshold, and so must change with its constant."""

from fractions import Fraction
from types import SimpleNamespace

import pandas as pd

from triptych import ROOT
from triptych.peaks.finders.scan import SIGNIFICANCE
from triptych.peaks.yours.analyse import TIE
from triptych.peaks.yours.answer.summary import FEW_INDEPENDENT, _notes_on_scan
from triptych.runner import catalogue
from triptych.runner.answer import answer
from triptych.shreds.images.doubt import DOUBTFUL

WORDS = {3: "three", 10: "ten", Fraction(1, 8): "an eighth"}


def spelt(number):
    return WORDS.get(number, f"{number:g}")


def chapter(name):
    return catalogue.read(catalogue.chapter_path(name))


def prose(name):
    return " ".join(cell.source for cell in chapter(name).cells if cell.cell_type == "markdown")


def test_the_thresholds_in_the_text_are_those_of_the_code():
    assert f"stands {spelt(SIGNIFICANCE)} standard deviations above" in prose("peaks/yours")
    assert f"within {spelt(TIE)} of a grid step" in answer(chapter("peaks/yours"))

    scan = SimpleNamespace(transitions=pd.DataFrame())
    notes = _notes_on_scan(SimpleNamespace(scan=scan, fewest_independent=0, ignores_sign=False))
    assert f"fewer than {spelt(FEW_INDEPENDENT)} independent ones" in " ".join(notes)

    assert f"Below ${DOUBTFUL:g}$ the join is marked as doubtful" in prose("shreds/yours")
    assert f"a confidence below {DOUBTFUL:g}," in (ROOT / "book/api/pieces.md").read_text("utf-8")
