import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter
from pypdf import PdfWriter
from sklearn.datasets import load_sample_image

from triptych import ROOT, InputError
from triptych.runner import catalogue
from triptych.shreds import read_pieces
from triptych.shreds.images.shredder import shred, typeset
from triptych.shreds.yours.read import picture_files

PICTURES = shred(typeset("english", seed=0, width=360, height=240), 2, 6, seed=0).pieces.pictures
NAMES = list(PICTURES)


def plain(grey):
    return Image.fromarray(grey)


def rotated(grey):
    image = plain(np.rot90(grey))
    image.getexif()[0x0112] = 6  # turn clockwise to view
    return image


def ink_on_nothing(grey):
    return Image.fromarray(np.dstack([np.zeros_like(grey), 255 - grey]))


def white_keyed_out(grey):
    return Image.fromarray(np.dstack([grey, np.where(grey == 255, 0, 255).astype(np.uint8)]))


def folder_of(tmp_path, make=plain, suffix=".png", pictures=PICTURES):
    (folder := tmp_path / "碎纸 片").mkdir()
    for name, grey in pictures.items():
        image = make(grey)
        options = {"quality": 98} if "j" in suffix.lower() else {}
        image.save(folder / f"{name}{suffix}", exif=image.getexif(), **options)
    return folder


@pytest.mark.parametrize(
    ("make", "suffix"),
    [
        (plain, ".BMP"),
        (plain, ".jpeg"),
        (plain, ".TIF"),
        (lambda grey: plain(grey).convert("RGB"), ".JPG"),
        (lambda grey: plain(grey).convert("RGBA"), ".png"),
        (lambda grey: plain(grey).convert("P"), ".png"),
        (lambda grey: plain(grey).convert("CMYK"), ".tiff"),
        (lambda grey: plain(grey.astype(np.uint16) * 257), ".png"),
        (lambda grey: plain(grey.astype(np.uint16) * 16), ".tiff"),
        (rotated, ".jpg"),
        (rotated, ".tif"),
        (ink_on_nothing, ".png"),
        (white_keyed_out, ".png"),
    ],
)
def test_a_folder_saved_another_way_gives_the_same_pictures(tmp_path, make, suffix):
    folder = folder_of(tmp_path, make, suffix)
    for litter in ("Thumbs.db", ".DS_Store", "._000.bmp", "notes.txt"):
        (folder / litter).write_bytes(b"\0\1")
    found = read_pieces(folder)
    assert (list(found.pictures), found.backs, found.cut_out) == (NAMES, {}, False)
    for name, grey in PICTURES.items():
        assert abs(found.pictures[name].astype(int) - grey).max() <= (
            12 if "j" in suffix.lower() else 1
        )


@pytest.mark.parametrize("background", ["transparent", "dark"])
def test_a_curved_strip_is_cut_out_and_straightened(tmp_path, background):
    strips = shred(typeset("english", seed=0, width=480, height=600), 1, 6, seed=0).pieces.pictures

    def curved(grey):
        scan = np.zeros((len(grey), grey.shape[1] + 40, 2), np.uint8)
        for y, row in enumerate(grey):
            x = round(20 + 15 * np.sin(y / 300))
            scan[y, x : x + len(row)] = np.stack([row, np.full_like(row, 255)], axis=1)
        return Image.fromarray(scan if background == "transparent" else scan[..., 0])

    found = read_pieces(folder_of(tmp_path, curved, pictures=strips))
    assert found.cut_out
    for name, grey in strips.items():
        # Black ink on the very edge cannot be told from a black background.
        assert np.mean(found.pictures[name] == grey) >= (1 if background == "transparent" else 0.95)


def test_faces_pair_up_by_name_and_a_lone_face_is_named(tmp_path):
    faces = {f"{k // 2}{'aB'[k % 2]}": grey for k, grey in enumerate(PICTURES.values())}
    folder = folder_of(tmp_path, pictures=faces)
    assert (len(read_pieces(folder)), read_pieces(folder).backs["3B"]) == (6, "3a")
    (folder / "3a.png").unlink()
    with pytest.raises(InputError, match=r"3B\.png"):
        read_pieces(folder)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("003.png", lambda path: path.write_bytes(path.read_bytes()[:300])),
        ("notes.jpg", lambda path: path.write_text("not a picture")),
        ("holiday.jpg", lambda path: Image.new("RGB", (640, 480)).save(path)),
        ("icon.png", lambda path: Image.new("RGB", (16, 16)).save(path)),
        ("003.bmp", lambda path: plain(PICTURES["003"]).save(path)),
    ],
)
def test_a_file_that_is_no_piece_is_refused_by_name(tmp_path, name, spoil):
    spoil((folder := folder_of(tmp_path)) / name)
    with pytest.raises(InputError, match=name):
        read_pieces(folder)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes()[:300]),
        lambda path: path.write_text("not a picture"),
        lambda path: Image.new("L", (16, 16)).save(path),
    ],
    ids=["cut short", "not a picture", "the wrong size"],
)
def test_a_refusal_begins_with_the_file_at_fault_and_not_its_folder(tmp_path, spoil):
    path = folder_of(tmp_path) / "003.png"
    spoil(path)
    with pytest.raises(InputError) as refusal:
        read_pieces(path.parent)
    assert refusal.value.file == path
    assert str(refusal.value).count(path.parent.name) == 1


def test_the_chapter_declares_exactly_the_suffixes_that_are_read(tmp_path):
    cells = catalogue.read(catalogue.chapter_path("shreds/yours")).cells
    (ranges,) = (cell for cell in cells if catalogue.has_tag(cell, "ranges"))
    types = {}
    exec(ranges.source, types)
    declared = set(TypeAdapter(types["Pictures"]).json_schema()["suffixes"])

    offered = {*declared, *picture_files.SUFFIXES, *Image.registered_extensions(), ".txt"}
    for suffix in offered:  # Whatever its name, each file holds a picture that could be read.
        for stem in (suffix[1:], f".hidden-{suffix[1:]}"):
            plain(PICTURES["000"]).save(tmp_path / f"{stem}{suffix.upper()}", format="PNG")
    assert {f".{stem}" for stem in read_pieces(tmp_path).pictures} == declared


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path.name}: the folder holds no pictures"):
        read_pieces(tmp_path)


def test_the_limits_are_checked_before_any_picture_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(picture_files, "_image", pytest.fail)
    Image.new("1", (10_000, 10_000)).save(tmp_path / "0.png")
    for k in range(1, 21):
        (tmp_path / f"{k}.png").write_bytes((tmp_path / "0.png").read_bytes())
    with pytest.raises(InputError, match="2,000,000,000 pixels"):
        read_pieces(tmp_path)
    for k in range(21, 2501):
        (tmp_path / f"{k}.png").touch()
    with pytest.raises(InputError, match="2,500 pieces"):
        read_pieces(tmp_path)


@pytest.mark.parametrize("height", [17_501, 40_000])
def test_the_limit_on_one_picture_is_the_documented_one(tmp_path, height):
    assert "175 million" in (ROOT / "book/manual/limits.md").read_text("utf-8")
    Image.new("1", (10_000, height)).save(tmp_path / "large.png", compress_level=1)
    with pytest.raises(InputError, match="limit of 175,000,000 pixels"):
        read_pieces(tmp_path / "large.png")


def test_a_picture_at_that_limit_is_admitted(tmp_path):
    Image.new("1", (10_000, 17_500)).save(tmp_path / "large.png", compress_level=1)
    with picture_files.without_warnings():
        [stored] = picture_files.pictures_in(tmp_path / "large.png")
    assert stored.n_pixels == picture_files.MAX_IN_ONE


@pytest.mark.parametrize("step", [16, 257])
def test_files_of_sixteen_bits_share_one_scale(tmp_path, step):
    pictures = PICTURES | {"003": PICTURES["003"] // 2}
    folder = folder_of(tmp_path, lambda grey: plain(grey.astype("u2") * step), pictures=pictures)
    found = read_pieces(folder).pictures
    assert all(np.array_equal(found[name], grey) for name, grey in pictures.items())


@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
@pytest.mark.parametrize(("rows", "columns"), [(1, 8), (1, 20), (3, 5)])
@pytest.mark.parametrize("gamma", [1, 2.5])
def test_the_pieces_of_a_photograph_are_not_cropped(tmp_path, name, rows, columns, gamma):
    photograph = (255 * (load_sample_image(name)[:420] / 255) ** gamma).astype(np.uint8)
    parts = [part for row in np.split(photograph, rows) for part in np.split(row, columns, axis=1)]
    pictures = {f"{k:02}": part for k, part in enumerate(parts)}
    found = read_pieces(folder_of(tmp_path, suffix=".bmp", pictures=pictures))
    assert list(found.pictures) == list(pictures)
    assert all(np.array_equal(found.in_colour(name), part) for name, part in pictures.items())


@pytest.mark.parametrize("text", ["english", "chinese"])
def test_large_letters_on_small_pieces_are_not_taken_for_pieces(tmp_path, text):
    page = typeset(text, seed=0, width=240, height=240).repeat(3, axis=0).repeat(3, axis=1)
    pictures = shred(page, 4, 8, seed=0).pieces.pictures
    assert list(read_pieces(folder_of(tmp_path, pictures=pictures)).pictures) == list(pictures)


@pytest.mark.parametrize(
    ("format_name", "kept", "message"),
    [
        ("GIF", None, "not in a format that is read. Save it as JPEG"),
        ("PPM", None, "not in a format that is read"),
        ("PNG", 0, "the file is empty"),
        *((name, 200, "damaged or cut short") for name in ("PDF", "TIFF", "WEBP", "JPEG")),
    ],
)
def test_only_a_damaged_file_is_called_damaged(tmp_path, format_name, kept, message):
    path = tmp_path / f"scan.{format_name}"
    plain(PICTURES["003"]).save(path, format=format_name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=message):
        read_pieces(path)


def test_a_locked_pdf_asks_for_a_copy_without_its_password(tmp_path):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.encrypt("secret")
    writer.write(tmp_path / "scan.pdf")
    with pytest.raises(InputError, match="needs a password"):
        read_pieces(tmp_path / "scan.pdf")


def test_every_other_file_of_a_folder_is_listed(tmp_path):
    folder = folder_of(tmp_path)
    for name in "Thumbs.db", ".DS_Store", "notes.txt", "more.gif":
        (folder / name).touch()
    (folder / "old").mkdir()
    assert read_pieces(folder).unread == ["more.gif", "notes.txt", "old/"]
