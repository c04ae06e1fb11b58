import pytest

from triptych import InputError
from triptych.tables import MAX_BYTES, layout, read_raw, read_table
from triptych.tables.cells import Form

NAMES = [f"x{i}" for i in range(30)]
HEADER = ",".join(NAMES) + "\n"
ROW = ",".join(["0.5"] * 30) + "\n"


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("x\n" + "1\n" * 100_001, "100,000 rows"),
        ("1," * 2001, "2,000 columns.*`transpose`"),
        ("1 " * 2001, "2,000 columns"),
        ("1," * 500_001, "1,000,000 characters on one line"),
    ],
    ids=lambda value: value[:16],
)
def test_a_text_file_past_a_limit_is_refused(read, content, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        read(content)


def test_a_file_of_too_many_bytes_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 500,000,000 bytes"):
        read_table(tmp_path / "big.csv")
    (tmp_path / "big.csv").unlink()


def test_a_workbook_past_a_limit_is_refused(workbook, monkeypatch):
    with pytest.raises(InputError, match="limit of 2,000 columns"):
        read_table(workbook(a=[[1] * 2001]))
    path = workbook(a=[["x"], [1], [2], [3]])
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_table(path, max_rows=2)
    monkeypatch.setattr("triptych.tables.stored.workbook.MAX_BYTES", path.stat().st_size)
    with pytest.raises(InputError, match="bytes unpacked"):
        read_table(path)


def test_only_data_count_towards_the_limits(read, workbook):
    assert read("1," * 2000).shape == (1, 2000)
    above = "Trees\n" + "size," * 29 + "\n" + HEADER + "---," * 29 + "\n"
    between = "# " + HEADER + "," * 29 + "\n"
    for content in above + ROW * 150 + between, (HEADER + ROW * 75) * 2 + "Source: us\n":
        assert len(read(content, max_rows=150)) == 150
    rows = [["Trees"], NAMES, *[[0.5] * 30] * 3, ["Source:", "us"]]
    assert len(read_table(workbook(a=rows, b=rows * 40), sheet="a", max_rows=3)) == 3


def test_a_long_table_is_refused_before_the_cells_are_gathered(read, workbook, monkeypatch):
    monkeypatch.delattr(layout, "_gather")
    with pytest.raises(InputError, match="limit of 150 rows"):
        read(HEADER + ROW * 151, max_rows=150)
    with pytest.raises(InputError, match="limit of 3 rows"):
        read_table(workbook(a=[NAMES, *[[0.5] * 30] * 104], b=[]), sheet="a", max_rows=3)


def test_a_lack_of_memory_is_a_refusal(read, tmp_path, monkeypatch):
    def exhaust(*arguments):
        raise MemoryError

    monkeypatch.setattr(layout, "_gather", exhaust)
    with pytest.raises(InputError, match="does not fit in this computer's memory"):
        read(HEADER + ROW)
    with pytest.raises(InputError, match=r"table\.csv: the table does not fit"):
        read_raw(tmp_path / "table.csv", None, Form())
