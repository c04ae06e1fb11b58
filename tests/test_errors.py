from pathlib import Path

import pytest

from triptych import InputError
from triptych.errors import in_file


def test_a_file_is_named_once_however_many_readers_name_it():
    with pytest.raises(InputError, match=r"^a\.csv: empty\.$"), in_file("a.csv"), in_file("a.csv"):
        raise InputError("empty.")


def test_a_temporary_copy_gives_way_to_the_readers_own_file():
    copy = Path("unpacked", "a.csv")
    with (
        pytest.raises(InputError, match=r"^a\.csv\.gz: empty\.$"),
        in_file("a.csv.gz", copy=copy),
        in_file(copy),
    ):
        raise InputError("empty.")
