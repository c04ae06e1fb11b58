import pytest
from PIL import Image

from triptych import InputError
from triptych.shreds.images.shredder import shred, typeset
from triptych.shreds.yours.read import read_bag


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client") / "scans"
    folder.mkdir()
    page = typeset("english", seed=0, width=360, height=240)
    for name, grey in shred(page, 1, 6, seed=0).pieces.pictures.items():
        Image.fromarray(grey).save(folder / f"{name}.png")
    return folder


def test_a_bag_is_called_by_its_folders_name_alone(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert {read_bag(path).name for path in (folder, ".", "../scans/")} == {"scans"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flip": ["7"]}, "No piece is called '7'"),
        ({"pages": 4}, "6 pieces cannot make 4 pages"),
        ({"pages": 2, "rows": 2}, "Only strips with one face can be sorted"),
    ],
)
def test_options_that_the_pieces_rule_out_are_refused_on_reading(folder, options, message):
    with pytest.raises(InputError, match=message):
        read_bag(folder, **options)
