import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter

from triptych import InputError
from triptych.runner import catalogue
from triptych.shreds import read_pieces
from triptych.shreds.images.shredder import shred, typeset
from triptych.shreds.yours.read import picture_files
from triptych.shreds.yours.read import pictures as module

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
    monkeypatch.setattr(module, "decode", pytest.fail)
    Image.new("1", (5_000, 10_000)).save(tmp_path / "0.png")
    for k in range(1, 21):
        (tmp_path / f"{k}.png").write_bytes((tmp_path / "0.png").read_bytes())
    with pytest.raises(InputError, match="1,000,000,000 pixels"):
        read_pieces(tmp_path)
    for k in range(21, 2001):
        (tmp_path / f"{k}.png").touch()
    with pytest.raises(InputError, match="2,000 pieces"):
        read_pieces(tmp_path)
