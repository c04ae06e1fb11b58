"""Pictures of many pieces, made from strips whose order we know."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from triptych import InputError
from triptych.shreds import read_pieces, reassemble_pages
from triptych.shreds.images.shredder import lay_out, typeset

PAGE = typeset("english", seed=1, width=720, height=900)
ORDER = np.random.default_rng(0).permutation(10)
STRIPS = [PAGE[:, 72 * k : 72 * k + 72] for k in ORDER]
TRUTH = [[f"bag-{k + 1:02}" for k in ORDER.argsort()]]
BLUE = 40, 90, 200


@pytest.fixture
def read(tmp_path):
    def read(sheet, name="bag.png"):
        Image.fromarray(np.asarray(sheet)).save(tmp_path / name)
        return read_pieces(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("colour", "tilt", "name"),
    [
        (BLUE, 30, "bag.png"),
        ((250, 235, 130), 10, "bag.JPG"),
        ((30, 150, 60), 0, "bag.tif"),
        ((15, 15, 15), 20, "bag.png"),
        ((190, 190, 190), 5, "bag.png"),
    ],
)
def test_a_sheet_of_any_colour_gives_the_page(read, colour, tilt, name):
    pieces = read(lay_out(STRIPS, colour, seed=0, tilt=tilt, trim=15), name)
    assert [page.layout for page in reassemble_pages(pieces)] == [TRUTH]
    assert list(pieces.sheets[name].outlines) == sorted(TRUTH[0])
    assert not pieces.touching and not pieces.left_out


def test_an_upright_strip_is_cut_out_in_its_own_colours(read):
    tinted = [np.dstack([strip, strip, strip.clip(60, 220)]) for strip in STRIPS]
    for found, strip in zip(
        read(lay_out(tinted, BLUE, seed=0)).colours.values(), tinted, strict=True
    ):
        assert np.mean(found[:, 4:-4] == strip[2:-2, 4:-4]) > 0.995


def test_uneven_light_dust_and_a_sheet_lying_on_its_side_change_nothing(read):
    sheet = lay_out(STRIPS, BLUE, seed=0, tilt=5)
    rng = np.random.default_rng(0)
    dust = (sheet == BLUE).all(axis=2) & (rng.random(sheet.shape[:2]) < 1e-4)
    lit = np.where(dust[..., None], 255, sheet) * np.linspace(0.8, 1, sheet.shape[1])[:, None]
    lit = (lit + rng.normal(0, 3, lit.shape)).clip(0, 255).astype(np.uint8)
    [page] = reassemble_pages(read(np.rot90(lit)))
    assert (len(page.layout[0]), page.way_up_known) == (10, True)
    assert abs(page.picture().shape[1] - 720) < 20 and not page.gaps


def test_a_folder_of_sheets_names_each_piece_by_its_sheet(tmp_path):
    for name, part, colour in ("a", STRIPS[:6], BLUE), ("b", STRIPS[6:], (200, 30, 30)):
        Image.fromarray(lay_out(part, colour, seed=0, tilt=8)).save(tmp_path / f"{name}.png")
    names = [f"{sheet}-0{k + 1}" for sheet, n in (("a", 6), ("b", 4)) for k in range(n)]
    [page] = reassemble_pages(read_pieces(tmp_path))
    assert page.layout == [[names[k] for k in ORDER.argsort()]]


@pytest.mark.parametrize("angle", [0, 2], ids=["side by side", "at one end"])
def test_strips_that_touch_are_parted_and_pointed_out(read, angle):
    sheet = Image.new("RGB", (1100, 1000), BLUE)
    left = 20
    for k, strip in enumerate(STRIPS):
        paper = Image.fromarray(strip).convert("RGBA")
        paper = paper.rotate(angle * (k == 4), Image.Resampling.BICUBIC, expand=True)
        sheet.paste(paper, (left, 20 + 30 * (k % 2)), paper)
        left += paper.width + (-angle if k == 3 else 25)
    pieces = read(sheet)
    assert pieces.touching == ["bag-04", "bag-05"]
    assert reassemble_pages(pieces)[0].layout == TRUTH


def test_a_black_rule_on_a_black_sheet_does_not_cut_the_strips_in_two(read):
    ruled = [strip.copy() for strip in STRIPS]
    for strip in ruled[:4]:
        strip[300:310] = 0
    pieces = read(lay_out(ruled, (0, 0, 0), seed=0, tilt=10))
    assert [len(grey) for grey in pieces.pictures.values()] == pytest.approx([896] * 10, abs=3)


def test_a_thing_that_is_no_strip_is_left_out_by_name(read):
    sheet = np.pad(lay_out(STRIPS, BLUE, seed=0), ((0, 0), (0, 200), (0, 0)), "edge")
    ImageDraw.Draw(sheet := Image.fromarray(sheet)).circle((sheet.width - 100, 300), 50, "white")
    assert ((pieces := read(sheet)).left_out, len(pieces)) == (["bag-11"], 10)


@pytest.mark.parametrize("picture", [PAGE, np.full((300, 300, 3), BLUE, np.uint8)])
def test_a_picture_with_no_pieces_on_it_is_refused(read, picture):
    with pytest.raises(InputError, match=r"No separate pieces were found in bag\.png"):
        read(picture)


def test_each_picture_of_a_folder_has_its_own_background(tmp_path):
    for k, strip in enumerate(STRIPS):
        colour = [None, (0, 0, 0), BLUE, (250, 235, 130)][k % 4]
        picture = lay_out([strip], colour, seed=k, tilt=10 * (k > 5)) if colour else strip
        Image.fromarray(picture).save(tmp_path / f"bag-{k + 1:02}.png")
    assert reassemble_pages(read_pieces(tmp_path))[0].layout == TRUTH
