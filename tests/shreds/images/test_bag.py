"""Strips from several pages, their margins, and the joins that cannot be trusted."""

import csv
import json
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from triptych import InputError
from triptych.shreds import Pieces, layout_accuracy, read_pieces, reassemble, reassemble_pages
from triptych.shreds.images import bag
from triptych.shreds.images.shredder import lay_out, shred, typeset


def printed(seed, width=600, height=720):
    return typeset(("english", "chinese")[seed % 3 == 2], seed=seed, width=width, height=height)


def strips(page, width=50, prefix=""):
    """Return a page's strips, named by their places. The method ignores names."""
    return {
        f"{prefix}{x // width:02}": page[:, x : x + width] for x in range(0, len(page.T), width)
    }


PAGES = [strips(printed(seed), prefix="abc"[seed]) for seed in range(3)]
BAG = Pieces({name: grey for page in PAGES for name, grey in page.items()})


def test_mixed_pages_come_back_apart_though_some_strips_are_upside_down():
    turned = {name: np.rot90(grey, 2 * name.endswith("3")) for name, grey in BAG.pictures.items()}
    blank = {"blank": np.full((720, 50), 255, np.uint8)}
    pages = sorted(reassemble_pages(Pieces(turned | blank)), key=lambda page: page.layout)
    for seed, page in enumerate(pages):
        assert np.array_equal(page.picture(), printed(seed))
    assert (len(pages), [name for page in pages for name in page.blank]) == (3, ["blank"])


def test_a_faded_page_on_grey_paper_is_sorted_out_of_a_bag_like_any_other():
    faded = {name: (150 + 0.25 * grey).astype(np.uint8) for name, grey in PAGES[1].items()}
    pages = reassemble_pages(Pieces({**BAG.pictures, **faded}))
    assert sorted(page.layout[0] for page in pages) == [list(page) for page in PAGES]


def runs_of(joins, alone):
    """Return the runs that these joins make, if each strip's edges score `alone` against paper."""
    n = len(alone)
    scores = np.full((2 * n + 1, 2 * n + 1), -100.0)
    scores[-1, :-1] = scores[:-1, -1] = 2 * np.tile(alone, 2)
    for (a, b), score in joins.items():
        scores[a, b] = scores[b + n, a + n] = score
    expected = np.full((2, 2 * n), 70.0)
    likeness = np.zeros((2 * n, 2 * n))
    return sorted(bag._runs(scores, expected, 70, likeness, forced=[], square=40, pages=None))


def test_a_sparse_strip_that_fits_two_pages_weakly_does_not_make_them_one():
    joins = {(0, 1): 400, (1, 2): 58, (2, 3): 52, (3, 4): 400}
    assert runs_of(joins, alone=[50] * 5) == [[0, 1, 2], [3, 4]]


@pytest.mark.parametrize(("score", "runs"), [(58, [[0, 1, 2]]), (52, [[0, 1], [2]])])
def test_a_sparse_strip_is_linked_if_the_two_edges_together_prefer_that_to_paper(score, runs):
    assert runs_of({(0, 1): 400, (1, 2): score}, alone=[48, 48, 60]) == runs


@pytest.mark.parametrize(("to_whole", "sizes"), [(0.68, [24, 23, 20]), (0.9, [32, 20, 15])])
def test_part_of_a_page_goes_to_the_narrower_of_two_that_are_about_as_like_it(to_whole, sizes):
    part, rest, whole, other = (run.tolist() for run in np.split(np.arange(67), [8, 23, 47]))
    likeness = np.zeros((67, 67))
    likeness[np.ix_(part, rest)] = 0.66
    likeness[np.ix_(part, whole)] = to_whole
    pages = bag._gathered([part, rest, whole, other], likeness + likeness.T, square=40, pages=None)
    assert [len(page) for page in pages] == sizes


def test_no_strip_is_turned_if_all_are_said_to_be_upright():
    given = Pieces({**BAG.pictures, "a03": np.rot90(BAG.pictures["a03"], 2)})
    assert [name for page in reassemble_pages(given, upright=True) for name in page.turned] == []
    upside_down = Pieces({name: np.rot90(grey, 2) for name, grey in PAGES[0].items()})
    page = reassemble(upside_down, upright=True)
    assert (page.layout, page.turned) == ([list(PAGES[0])[::-1]], [])


def test_a_strip_that_bears_only_the_faint_fringes_of_letters_keeps_its_place():
    page = printed(1)[:, :450].copy()
    page[:, 402:] = 255
    page[:, 400:402] = page[:, 400:402].clip(170)
    cut = strips(page)
    assert reassemble(Pieces(cut)).layout == [list(cut)]


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.usefixtures("learn_once")
def test_a_person_may_give_the_number_of_pages(count):
    pages = reassemble_pages(BAG, pages=count, rows=1)
    assert len(pages) == count
    assert sorted(name for page in pages for name in page.layout[0]) == sorted(BAG.pictures)


@pytest.mark.usefixtures("learn_once")
def test_corrections_reach_across_pages_and_into_each():
    pages = reassemble_pages(BAG, join=[("a11", "b00")], split=[("c03", "c04")])
    made = {join[:2] for page in pages for join in page.joins}
    assert ("a11", "b00") in made and ("c03", "c04") not in made


@pytest.mark.parametrize("options", [{"pages": 0}, {"pages": 19}, {"pages": 2, "rows": 2}])
def test_an_impossible_number_of_pages_is_refused(options):
    with pytest.raises(InputError, match="pages"):
        reassemble_pages(BAG, **options)


@pytest.mark.parametrize(
    ("width", "rows", "columns", "missing"),
    [(1100, 1, 22, 0), (1100, 1, 22, 1), (600, 1, 12, 2), (640, 2, 16, 0), (640, 4, 8, 0)],
    ids=["landscape", "landscape with a gap", "two gaps", "two long rows", "grid"],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_one_page_is_not_split(width, rows, columns, missing, seed):
    cut = shred(printed(seed, width), rows, columns, missing=missing, seed=seed)
    [page] = reassemble_pages(cut.pieces)
    assert len(page.layout) == rows


def margin_page(kind, seed):
    """Return a page of 50-pixel strips whose margins are hard to tell, and its strips with ink."""
    text = printed(seed, 600)
    inked = np.flatnonzero((text < 128).any(axis=0))
    text = text[:, inked[0] : inked[-1] + 1]
    left = {"right tails": (2 - len(text.T)) % 50, "left tails": 48}.get(kind, 20)
    page = np.pad(text, ((0, 0), (50 + left, 150)), constant_values=255)
    page = page[:, : len(page.T) // 50 * 50].copy()
    if kind == "a stop alone":
        page[400:404, (50 + left + len(text.T)) // 50 * 50 + 56 :][:, :4] = 0
    if kind == "a gutter":
        page[:, 342:358] = 255
    if kind == "a shadow and a sparse cut":
        page[120:, 330:370] = 255
        page[:, 50:54] = 60
    cut = strips(page)
    return Pieces(cut), [name for name, grey in cut.items() if (grey < 128).any()]


@pytest.mark.parametrize("seed", [0, 1, 3])
@pytest.mark.parametrize(
    "kind", ["right tails", "left tails", "a stop alone", "a gutter", "a shadow and a sparse cut"]
)
def test_a_page_begins_and_ends_at_its_true_margins(kind, seed):
    pieces, truth = margin_page(kind, seed)
    assert [page.layout for page in reassemble_pages(pieces)] == [[truth]]


def test_strips_of_uneven_length_are_put_in_line():
    tops = np.random.default_rng(0).integers(50, size=12)
    whole = printed(1)
    trimmed = {name: g[top:] for (name, g), top in zip(strips(whole).items(), tops, strict=True)}
    page = reassemble(Pieces(trimmed))
    assert page.layout == [list(trimmed)]
    assert [box.top for box in page.boxes().values()] == pytest.approx(tops - tops.min(), abs=1)


@pytest.mark.parametrize("lost", ["a03", "b05", "c08"])
@pytest.mark.usefixtures("learn_once")
def test_a_missing_strip_is_marked_and_drawn_until_a_person_confirms_the_join(lost):
    kept = {
        name: grey for name, grey in BAG.pictures.items() if name[0] == lost[0] and name != lost
    }
    across = tuple(f"{lost[0]}{int(lost[1:]) + step:02}" for step in (-1, 1))
    page = reassemble(Pieces(kept))
    assert [join[:2] for join in page.gaps] == [across]
    assert page.gaps[0] in page.doubtful
    assert page.picture(gaps=True).shape[1] > page.picture().shape[1] == 550
    told = reassemble(Pieces(kept), join=[across])
    assert not told.gaps and across not in [join[:2] for join in told.doubtful]


def test_cuts_between_the_squares_of_a_random_pattern_cannot_be_decided():
    squares = np.random.default_rng(0).random((30, 21)) < 0.5
    [page] = reassemble_pages(Pieces(strips(np.kron(squares, np.full((10, 10), 255, "u1")), 10)))
    assert page.undecidable and len(page.doubtful) == len(page.joins)


def test_light_print_on_dark_paper_comes_back():
    assert np.array_equal(reassemble(Pieces(strips(255 - printed(1)))).picture(), 255 - printed(1))


def test_a_photograph_comes_back_by_its_colours():
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(240, 320, 3)), (6, 6, 0))
    photo = (128 + 1000 * field).clip(0, 255).astype(np.uint8)
    colours = {str(x): photo[:, x : x + 32] for x in range(0, 320, 32)}
    greys = {name: piece[..., 1] for name, piece in colours.items()}
    [page] = reassemble_pages(Pieces(greys, colours=colours))
    assert np.array_equal(page.picture(colour=True), photo)


def test_strips_cut_across_the_page_make_one_column():
    cut = shred(printed(1), 12, 1, seed=0)
    [page] = reassemble_pages(cut.pieces)
    true = set(pairwise(row[0] for row in cut.layout))
    assert sorted(page.layout) == sorted(cut.layout)
    # A cut between two lines leaves nothing to go on.
    assert set() < {join[:2] for join in page.joins if join not in page.doubtful} <= true


def truth_of(folder):
    with folder.with_suffix(".truth.csv").open(encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "name",
    [
        "turned-tiff",
        "white-transparent",
        "on-blue",
        "on-yellow",
        "some-on-black",
        "uneven-tops",
        "white-on-black",
        "photo",
        "horizontal-strips",
        "two-pages",
    ],
)
def test_a_shared_case_comes_out_exactly(shared, name):
    pages = reassemble_pages(read_pieces(folder := shared / "cases" / "pictures" / name))
    truth = truth_of(folder)
    expected = sorted([row] for row in truth) if name == "two-pages" else [truth]
    assert sorted(page.layout for page in pages) == expected


def test_the_shared_cases_with_no_answer_say_so(shared):
    assert reassemble(read_pieces(shared / "cases/pictures/qr-like")).undecidable
    with pytest.raises(InputError, match="4 pixels across, and the least that can be matched is 8"):
        read_pieces(shared / "cases/pictures/four-pixels")


@pytest.mark.parametrize(
    ("name", "order"), [("eight_on_red", "14276835"), ("four_on_black", "3241")]
)
def test_a_real_photograph_reads_as_english(shared, name, order):
    [page] = reassemble_pages(read_pieces(shared / "data/shreds/sheets" / f"{name}.png"))
    assert (page.layout, page.turned) == ([[f"{name}-0{k}" for k in order]], [])
    assert not page.undecidable


def test_real_pages_are_sorted_out_of_one_bag(shared):
    folders = [shared / "data/shreds/scans" / f"isri-{k}" for k in ("001", "008")]
    mixed = {f.name + name: g for f in folders for name, g in read_pieces(f).pictures.items()}
    pages = reassemble_pages(Pieces(mixed, cut_out=True))
    truth = [[f.name + name for name in truth_of(f)[0]] for f in folders]
    assert len(pages) == 2
    assert layout_accuracy([page.layout[0] for page in pages], truth) == 1


def test_a_ruled_form_comes_back_from_a_sheet_whatever_its_rows_phase(shared, tmp_path):
    strips = read_pieces(folder := shared / "data/shreds/scans/marques-008").pictures
    sheet = lay_out([*strips.values()], (200, 40, 30), seed=1, tilt=1, trim=120)
    Image.fromarray(sheet).save(tmp_path / "form.jpg", quality=90)
    pieces = read_pieces(tmp_path / "form.jpg")
    own_name = dict(zip(pieces.pictures, strips, strict=True))
    [row] = reassemble(pieces).layout
    assert layout_accuracy([[own_name[name] for name in row]], truth_of(folder)) == 1


def test_a_ruled_table_has_no_upright_strip_turned_and_no_wrong_join_sure(shared):
    file = shared / "cases/sheets/ledger300.jpg"
    truth = json.loads(file.with_suffix(".truth.json").read_text("utf-8"))
    pieces = read_pieces(file)
    from_the_left = sorted(truth["centres"], key=truth["centres"].get)
    name = dict(zip(from_the_left, pieces.pictures, strict=True))
    true = set(pairwise(name[str(strip)] for strip in truth["rows"][0]))
    [page] = reassemble_pages(pieces)
    assert page.turned == []
    assert set() < {join[:2] for join in page.joins if join not in page.doubtful} <= true


def test_a_real_page_of_tables_comes_back_from_the_scanners_own_sheets(shared):
    folder = shared / "data/shreds/cdip/news_article-bdi30c00"
    pieces = read_pieces(folder)
    [page] = reassemble_pages(pieces)
    _, *joins = truth_of(folder)
    places = [joins[0][:2], *(join[2:] for join in joins)]
    found = [pieces.sources[name] for name in page.layout[0]]
    assert [at.file for at in found] == [file for file, _ in places]
    assert [at.x for at in found] == pytest.approx([float(x) for _, x in places], abs=30)


def test_a_landscape_page_is_not_split_at_its_gutter():
    page = printed(1, 1100).copy()
    page[:, 535:565] = 255
    assert len(reassemble_pages(Pieces(strips(page)))) == 1
