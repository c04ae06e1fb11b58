import numpy as np
import pytest

from triptych import DATA, InputError
from triptych.shreds import (
    Strips,
    cosine_similarity,
    greedy,
    neighbour_accuracy,
    read_strips,
    smooth_page,
    strips_table,
)
from triptych.shreds.yours.read import FeatureFile, read_features

PAGE = smooth_page(n_strips=5, n_values=11, seed=1)
TABLE = strips_table(PAGE)


def saved(table, tmp_path, **options):
    table.to_csv(tmp_path / "strips.csv", index=False, **options)
    return read_strips(tmp_path / "strips.csv")


def test_the_books_page_is_the_generators_first():
    stored = read_strips(DATA / "cumcm2013b.csv")
    made = smooth_page(seed=0)
    assert stored.truth == made.truth
    assert stored.left == pytest.approx(made.left, abs=5e-5)
    assert stored.right == pytest.approx(made.right, abs=5e-5)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE, {"encoding": "utf-8-sig"}),
        (TABLE, {"sep": ";", "decimal": ","}),
        (TABLE, {"header": False}),
        (TABLE, {"sep": "\t", "encoding": "utf-16", "lineterminator": "\r\n"}),
        (TABLE.astype({"pos": float}), {}),
        (TABLE.rename(columns=" {} ".format), {}),
        (
            TABLE.rename(columns=lambda c: c.replace("L", "a").replace("R", "b")).iloc[
                :, [1, 0, *range(2, 24)]
            ],
            {},
        ),
        (TABLE.rename(columns=str.swapcase), {}),
        (TABLE.rename(columns=lambda c: c.replace("L", "left_").replace("R", "Right ")), {}),
        (TABLE[sorted(TABLE)].assign(note="torn"), {}),  # L10 comes before L2
    ],
)
def test_a_file_saved_another_way_gives_the_same_strips(table, options, tmp_path):
    strips = saved(table, tmp_path, **options)
    assert (strips.ids, strips.truth) == (PAGE.ids, PAGE.truth)
    assert np.array_equal([strips.left, strips.right], [PAGE.left, PAGE.right])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("table", [TABLE.drop(columns="pos"), TABLE.assign(pos=None)])
def test_true_positions_are_optional(table, header, tmp_path):
    strips = saved(table, tmp_path, header=header)
    assert strips.positions is None
    assert np.array_equal(strips.right, PAGE.right)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns="R3"), "L3 has no counterpart"),
        (TABLE.assign(L2=[1, 2, None, 4, 5]), "strip 2 has no number in column L2"),
        (TABLE.assign(pos=[0, 1, 1, 2, 3]), "its own whole number"),
        (TABLE.assign(id=list("abcbd")), "two strips have the id b"),
        (TABLE.assign(id=[0, 1, None, 3, 4]), "strip number 3 from the top has no id"),
        (TABLE.assign(left_2=0.5), "L2 and left_2 are for the same value"),
        (TABLE.rename(columns={"L11": "L1", "R11": "R1"}), r"L1 and L1 \(2\) are for the same"),
        (TABLE[["id", "pos"]], "no edge columns"),
        (TABLE[:1], "from 2 to 1,000 strips"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(table, message, tmp_path):
    with pytest.raises(InputError, match=rf"strips\.csv: (?!.*csv).*{message}"):
        saved(table, tmp_path)


def test_a_title_and_empty_rows_are_passed_over(tmp_path):
    lines = TABLE.to_csv(index=False).splitlines()
    text = "\n".join(["Strips of page 7", "", *lines[:3], "," * 23, *lines[3:], "", ""])
    (tmp_path / "strips.csv").write_text(text, encoding="utf-8")
    strips = read_strips(tmp_path / "strips.csv")
    assert (strips.ids, strips.truth) == (PAGE.ids, PAGE.truth)
    assert np.array_equal(strips.edges, PAGE.edges)


def test_ids_under_another_heading_are_kept(tmp_path):
    table = TABLE.assign(id=list("abcde")).rename(columns={"id": "piece"})
    assert saved(table, tmp_path).ids == tuple("abcde")


@pytest.mark.parametrize(("heading", "header"), [("ID", True), ("piece", True), ("id", False)])
@pytest.mark.parametrize("ids", ["1.0 1.1 1.10 1.2 2.50", "7 7.0 8 9 10", "007 7 1e3 +4 12"])
def test_ids_stay_as_they_were_typed(ids, heading, header, tmp_path):
    table = TABLE.assign(id=ids.split()).rename(columns={"id": heading})
    assert saved(table, tmp_path, header=header).ids == tuple(ids.split())


def test_a_named_encoding_is_used_and_is_no_guess(tmp_path):
    ids = tuple(f"полоса {k}" for k in range(5))
    TABLE.assign(id=ids).to_csv(tmp_path / "strips.csv", index=False, encoding="cp1251")
    assert read_strips(tmp_path / "strips.csv", encoding="cp1251").ids == ids
    assert not read_features(tmp_path / "strips.csv", encoding="cp1251").guessed_encoding


@pytest.mark.parametrize(("gain", "offset"), [(30, 200), (-30, 200), (0.001, 0)])
def test_prepared_strips_do_not_depend_on_the_files_units(gain, offset):
    plain = FeatureFile(name="", strips=PAGE)
    other = FeatureFile(name="", strips=PAGE.with_edges(gain * PAGE.edges + offset))
    assert other.prepared(0).edges == pytest.approx(np.sign(gain) * plain.prepared(0).edges)
    assert other.prepared(0).edges.std() == pytest.approx(0.8)
    assert other.unit == pytest.approx(abs(gain) * plain.unit)


def test_blank_strips_listed_in_their_true_order_score_as_chance():
    blank = Strips(tuple(map(str, range(50))), *np.full((2, 50, 3), 255.0), np.arange(50))
    strips = FeatureFile(name="", strips=blank).prepared(0)
    assert neighbour_accuracy(greedy(cosine_similarity(strips)), strips.truth) < 0.1
