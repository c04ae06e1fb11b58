import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triptych.runner.inputs import short_names


def names(*paths):
    return [name.as_posix() for name in short_names(map(Path, paths)).values()]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    (tmp_path / "desk").mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    return Path.cwd()


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["data/t.csv"], ["data/t.csv"]),
        (["../client/scans"], ["scans"]),
        (["data/../../client/scans"], ["scans"]),
        (["../desk/t.csv"], ["t.csv"]),
        (["../x/a/t.csv", "../x/b/t.csv"], ["a/t.csv", "b/t.csv"]),
        (["t.csv", "../x/a/t.csv"], ["t.csv", "a/t.csv"]),
        (["data/t.csv", "/data/t.csv"], ["data/t.csv", "elsewhere/data/t.csv"]),
        (["."], ["."]),
    ],
)
def test_only_a_path_that_stays_within_the_current_folder_is_kept(desk, paths, expected):
    assert names(*paths) == expected


def test_two_spellings_of_one_file_reveal_no_more_than_one(desk):
    assert names("t.csv", desk / "t.csv") == ["t.csv", "t.csv"]
    assert names("../client/t.csv", desk.parent / "client/t.csv") == ["t.csv", "t.csv"]


@given(st.lists(st.lists(st.sampled_from(["a", "b", ".."]), max_size=3), min_size=1, max_size=5))
def test_different_files_get_different_names_that_never_lead_upwards(folders):
    short = short_names(Path(*parts, "t.csv") for parts in folders)
    assert not [name for name in short.values() if name.anchor or ".." in name.parts]
    assert len(set(short.values())) == len(set(map(os.path.abspath, short)))
