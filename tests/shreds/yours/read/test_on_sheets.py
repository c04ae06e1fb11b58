"""Raw scans and photographs of strips whose every pixel we know."""

import csv

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter, ImageOps
from sklearn.datasets import load_sample_image

from triptych import ROOT, InputError
from triptych.shreds import read_pieces
from triptych.shreds.images.shredder import lay_out, typeset
from triptych.shreds.yours.read import picture_files, pictures

PAGE = typeset("english", seed=1, width=480, height=640)
STRIPS = np.split(PAGE, 8, axis=1)
BLUE = 40, 90, 200
ORANGE = 250, 175, 75
GREEN = 40, 130, 70
BLACK = 25, 25, 25
WHITE = 250, 250, 250
SHARED = ROOT.parent / "shared"


def sheet_of(colour=BLUE, strips=STRIPS, tilt=1):
    return lay_out(strips, colour, seed=0, tilt=tilt)


def wood(shape):
    """Return brown with a grain that runs down it."""
    streaks = np.random.default_rng(0).normal(1, 0.12, (4, shape[1] // 5)).astype("f4")
    grain = np.asarray(Image.fromarray(streaks).resize(shape[1::-1], Image.Resampling.BICUBIC))
    return (grain[..., None] * [160, 110, 65]).clip(0, 255).astype(np.uint8)


def on_wood():
    covered = np.asarray(sheet_of((0, 0, 0), [np.full_like(s, 255) for s in STRIPS])) / 255
    bare = wood(covered.shape)
    return (sheet_of((0, 0, 0)) + (1 - covered) * bare).clip(0, 255).astype(np.uint8)


def framed(sheet, surface):
    height, width = sheet.shape[:2]
    shape = height + 300, width + 300, 3
    picture = wood(shape) if surface == "wood" else np.full(shape, surface, np.uint8)
    picture[100 : 100 + height, 200 : 200 + width] = sheet
    return picture


def shaded(sheet):
    """Light it from one side, and hold a hand over its foot."""
    y, x = np.ogrid[0 : 1 : len(sheet) * 1j, 0 : 1 : sheet.shape[1] * 1j]
    hand = 1 / (1 + np.exp(20 * (np.hypot((x - 0.6) / 0.3, (y - 1) / 0.5) - 1)))
    return (sheet * ((1 - 0.2 * x) * (1 - 0.45 * hand))[..., None]).astype(np.uint8)


def leaning(picture, across, down):
    height, width = picture.shape[:2]
    terms = 1.15, 0, -0.07 * width, 0, 1.15, -0.07 * height, across / width, down / height
    image = Image.fromarray(picture)
    return np.asarray(image.transform(image.size, Image.PERSPECTIVE, terms, Image.BICUBIC))


def tinted(colour):
    return [(strip[..., None] / 255 * colour).astype(np.uint8) for strip in STRIPS]


def photographed(picture, path, **options):
    blurred = np.asarray(Image.fromarray(picture).filter(ImageFilter.GaussianBlur(0.6)))
    noise = np.random.default_rng(0).normal(0, 2, (*picture.shape[:2], 1))
    Image.fromarray((blurred + noise).clip(0, 255).astype(np.uint8)).save(path, **options)
    return path


def likeness(found, strip):
    """Return the correlation of a piece with a strip, at the best of a few small shifts."""
    true = Image.fromarray(strip[2:-2]).convert("L").filter(ImageFilter.GaussianBlur(1.2))
    seen = Image.fromarray(found).resize(true.size).filter(ImageFilter.GaussianBlur(1))
    shifted = (np.roll(seen, shift, axis=0).ravel() for shift in range(-2, 3))
    return max(np.corrcoef(each, np.ravel(true))[0, 1] for each in shifted)


def assert_found(pieces, strips=STRIPS):
    assert (len(pieces), pieces.left_out, pieces.unused) == (len(strips), [], {})
    assert min(map(likeness, pieces.pictures.values(), strips)) > 0.9


PICTURES = {
    "a lid round the sheet": lambda: framed(sheet_of(), WHITE),
    "a black sheet on a lid": lambda: framed(sheet_of(BLACK), WHITE),
    "a table larger than the sheet": lambda: framed(sheet_of(GREEN), "wood"),
    "a table of the sheet's own hue": lambda: framed(sheet_of(ORANGE), "wood"),
    "bare wood": on_wood,
    "a shadow": lambda: shaded(sheet_of()),
    "a shadow on black": lambda: shaded(sheet_of(BLACK)),
    "a shadow on grey": lambda: shaded(sheet_of((130, 130, 130))),
    "a camera to one side": lambda: leaning(framed(sheet_of(), BLACK), 0.2, 0),
    "a camera at the foot": lambda: leaning(framed(sheet_of(ORANGE), BLACK), 0.05, 0.2),
    "yellow paper on black": lambda: sheet_of(BLACK, tinted((250, 235, 120))),
    "blue paper on the lid": lambda: sheet_of(WHITE, tinted((150, 190, 235))),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_the_strips_come_out_as_they_were_cut_and_evenly_lit(tmp_path, kind):
    pieces = read_pieces(photographed(PICTURES[kind](), tmp_path / "bag.jpg", quality=90))
    assert_found(pieces)
    greys = list(pieces.pictures.values())
    papers = [np.quantile(half, 0.7) for grey in greys for half in np.array_split(grey, 4)]
    assert np.ptp(papers) < 0.08 * max(papers)
    rims = [np.quantile(grey[:, side], 0.7) for grey in greys for side in (0, -1)]
    assert min(rims) > 0.9 * min(papers)


@pytest.mark.parametrize("colour", [BLUE, GREEN, BLACK, ORANGE])
def test_the_ink_at_a_strips_very_edge_is_kept(tmp_path, colour):
    pieces = read_pieces(photographed(sheet_of(colour, tilt=3), tmp_path / "bag.jpg", quality=90))
    seen = np.concatenate([np.resize(g[:, [1, -2]], (636, 2)) for g in pieces.pictures.values()])
    true = np.concatenate([strip[2:-2, [1, -2]] for strip in STRIPS])
    assert np.corrcoef(seen.ravel(), true.ravel())[0, 1] > 0.8


@pytest.mark.parametrize("left", ["the lid", "a strip"])
def test_strips_may_run_off_the_picture_and_lie_at_its_rim(tmp_path, left):
    strips = STRIPS[1:7]
    gap = np.full((640, 30, 3), ORANGE, np.uint8)
    scan = np.hstack([part for strip in strips for part in (np.dstack([strip] * 3), gap)])
    if left == "the lid":
        scan = np.hstack([np.full((640, 14, 3), 255, np.uint8), gap[:, :8], scan])
    assert_found(read_pieces(photographed(scan, tmp_path / "bag.png")), strips)


def test_a_bent_strip_is_straightened_and_its_contour_kept(tmp_path):
    scan = sheet_of(tilt=0)
    bend = np.rint(6 * np.sin(np.arange(len(scan)) / 60)).astype(int)
    scan = np.pad(scan, ((0, 0), (10, 10), (0, 0)), "edge")
    bent = np.array([np.roll(row, shift, axis=0) for row, shift in zip(scan, bend, strict=True)])
    pieces = read_pieces(photographed(bent, tmp_path / "bag.png"))
    assert_found(pieces)
    for name, contour in pieces.contours.items():
        assert contour.shape == (2, len(pieces.pictures[name]))
        assert np.ptp(contour, axis=1) == pytest.approx([12, 12], abs=3)


def test_a_black_band_across_every_strip_on_black_cuts_none(tmp_path):
    banded = [np.vstack([strip[:200], np.zeros((20, 60), "u1"), strip[220:]]) for strip in STRIPS]
    assert_found(read_pieces(photographed(sheet_of(BLACK, banded), tmp_path / "a.png")), banded)


def test_strips_are_parted_even_if_all_lie_in_touching_pairs(tmp_path):
    sheet = Image.new("RGB", (700, 720), GREEN)
    for k, strip in enumerate(STRIPS):
        sheet.paste(Image.fromarray(strip), (30 + 60 * k + 40 * (k // 2), 20 + 25 * (k % 2)))
    pieces = read_pieces(photographed(np.asarray(sheet), tmp_path / "bag.png"))
    assert_found(pieces)
    assert pieces.touching == list(pieces.pictures)


@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
def test_the_strips_of_a_photograph_are_whole_and_as_bright_as_they_were(tmp_path, name):
    strips = np.split(load_sample_image(name), 10, axis=1)
    pieces = read_pieces(photographed(sheet_of((230, 60, 200), strips), tmp_path / "bag.png"))
    assert_found(pieces, strips)
    for found, strip in zip(pieces.colours.values(), strips, strict=True):
        assert found.shape == pytest.approx(strip[2:-2].shape, abs=3)
        assert found.mean() == pytest.approx(strip.mean(), abs=3)


def test_photographs_from_two_distances_in_two_lights_are_brought_together(tmp_path):
    photographed(sheet_of(strips=STRIPS[:5]), tmp_path / "a.png")
    nearer = ImageOps.scale(Image.fromarray(sheet_of(GREEN, STRIPS[5:])), 1.3)
    photographed((0.7 * np.asarray(nearer)).astype(np.uint8), tmp_path / "b.png")
    pieces = read_pieces(tmp_path)
    assert_found(pieces)
    assert np.ptp([grey.shape for grey in pieces.pictures.values()], axis=0).max() <= 3
    assert np.ptp([np.median(grey) for grey in pieces.pictures.values()]) < 8


@pytest.mark.parametrize("suffix", [".pdf", ".tiff", ".webp"])
def test_every_page_of_a_file_is_read_once_with_its_resolution(tmp_path, suffix, monkeypatch):
    decoded = []
    decode = picture_files._image
    monkeypatch.setattr(picture_files, "_image", lambda each: decoded.append(each) or decode(each))
    first, second = (Image.fromarray(sheet_of(strips=s, tilt=0)) for s in (STRIPS[:4], STRIPS[4:]))
    path = tmp_path / f"scan{suffix}"
    first.save(path, save_all=True, append_images=[second], dpi=(200, 200))
    pieces = read_pieces(path)
    assert_found(pieces)
    assert list(pieces.pictures)[3:5] == ["scan-p1-04", "scan-p2-01"]
    assert pieces.sources["scan-p2-01"].file == f"scan{suffix}, page 2"
    assert pieces.dpi == (None if suffix == ".webp" else 200)
    assert len(decoded) == 2


def test_a_cameras_resolution_is_not_believed(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLength] = 4.2
    assert read_pieces(photographed(sheet_of(), tmp_path / "a.jpg", dpi=(300, 300))).dpi == 300
    photographed(sheet_of(), tmp_path / "a.jpg", dpi=(300, 300), exif=exif)
    assert read_pieces(tmp_path / "a.jpg").dpi is None


def test_each_piece_says_where_it_lay(tmp_path):
    sheet = Image.new("RGB", (400, 700), BLUE)
    for k, strip in enumerate(STRIPS[1:4]):
        sheet.paste(Image.fromarray(strip), (30 + 100 * k, 10 + 20 * k))
    sheet.save(tmp_path / "bag.png")
    for k, source in enumerate(read_pieces(tmp_path / "bag.png").sources.values()):
        assert source == pytest.approx(("bag.png", 59.5 + 100 * k, 329.5 + 20 * k), abs=2)


def test_an_empty_sheet_a_lone_strip_and_a_page_are_each_accounted_for(tmp_path):
    photographed(sheet_of(strips=STRIPS[:7]), tmp_path / "a.png")
    photographed(framed(sheet_of(strips=STRIPS[7:]), BLUE), tmp_path / "b.png")
    photographed(framed(np.full((600, 400, 3), BLUE, np.uint8), WHITE), tmp_path / "c.png")
    Image.fromarray(PAGE).save(tmp_path / "d.png")
    pieces = read_pieces(tmp_path)
    assert (len(pieces), pieces.empty, pieces.unused) == (8, ["c.png"], {"d.png": 1})


@pytest.mark.parametrize("fault", ["crossed", "beside the sheet"])
def test_paper_that_is_in_no_piece_is_measured(tmp_path, fault):
    picture = Image.fromarray(framed(sheet_of(strips=STRIPS[:6], tilt=0), WHITE))
    if fault == "crossed":
        picture.paste(Image.fromarray(STRIPS[6].T[:, :150]), (200, 400))
    else:
        picture.paste(Image.fromarray(np.hstack(STRIPS[5:7])), (20, 100))
    pieces = read_pieces(photographed(np.asarray(picture), tmp_path / "bag.png"))
    assert pieces.touching or 0.1 < pieces.unused["bag.png"] < 0.5


@pytest.mark.parametrize("colour", [(255, 255, 255), BLUE], ids=["white on white", "uncut"])
def test_a_whole_sheet_is_never_a_piece(tmp_path, colour):
    for name, strips in ("a", STRIPS[:4]), ("b", STRIPS[4:]):
        laid = [np.pad(PAGE, 20, constant_values=255)] if colour == BLUE else strips
        photographed(framed(sheet_of(colour, laid, tilt=0), colour), tmp_path / f"{name}.png")
    with pytest.raises(InputError, match=r"No separate pieces were found in a\.png, b\.png"):
        read_pieces(tmp_path)


def test_a_large_folder_is_read_in_grey_with_the_same_pieces(tmp_path, monkeypatch):
    path = photographed(shaded(sheet_of()), tmp_path / "bag.png")
    monkeypatch.setattr(pictures, "MAX_IN_COLOUR", 0)
    pieces = read_pieces(path)
    assert_found(pieces)
    assert not pieces.colours


@pytest.mark.parametrize("seed", range(12))
def test_any_picture_gives_pieces_or_a_plain_refusal(tmp_path, seed):
    rng = np.random.default_rng(seed)
    blocks = rng.integers(0, 256, (4, 3), np.uint8)[rng.integers(4, size=rng.integers(1, 12, 2))]
    size = tuple(rng.integers(1, 500, 2).tolist())
    Image.fromarray(blocks).resize(size, seed % 4).save(tmp_path / "a.png")
    try:
        assert len(read_pieces(tmp_path / "a.png")) > 1
    except InputError as refusal:
        assert "No separate pieces" in str(refusal) or "pixels across" in str(refusal)


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip("the outside data is absent")
    return SHARED / name


def test_a_phones_heic_is_read_and_so_is_a_pdf_beside_a_jpeg():
    assert len(read_pieces(shared("cases/sheets/IMG_0001.HEIC"))) == 13
    assert len(read_pieces(shared("cases/sheets/mixed"))) == 22


@pytest.mark.parametrize(
    ("name", "n_strips"), [("questionnaire-gfu71f00", 22), ("news_article-nnr94e00", 17)]
)
def test_real_scans_give_the_strips_of_their_truth_table(name, n_strips):
    pieces = read_pieces(shared(f"data/shreds/cdip/{name}"))
    assert (len(pieces), pieces.left_out, pieces.unused, pieces.dpi) == (n_strips, [], {}, 300)
    rims = np.concatenate([piece[:, np.r_[-6:6]] for piece in pieces.colours.values()]).astype(int)
    assert np.mean(rims[..., 0] - rims[..., 2] > 50) < 0.02  # of the sheet's orange
    with shared(f"data/shreds/cdip/{name}.truth.csv").open() as file:
        for join in csv.DictReader(file):
            places = [x for file, x, _ in pieces.sources.values() if file == join["left_file"]]
            assert abs(np.subtract(places, int(join["left_x"]))).min() < 20
