"""Workbooks, MATLAB files and ARFF files."""

import datetime
import zipfile

import numpy as np
import openpyxl
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import savemat

from triptych import InputError
from triptych.tables import read_table

X = np.random.default_rng(0).normal(size=(12, 3)).round(3)
Y = np.arange(12) % 2
ROWS = [[*row, "ab"[k]] for row, k in zip(X.tolist(), Y, strict=True)]


def merged(path, *ranges):
    book = openpyxl.load_workbook(path)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_values_mean_the_same_in_a_workbook_and_a_text_file(read, workbook):
    day = datetime.date(2024, 3, 1)
    path = workbook(a=[["wet", "day", "n"], [0.297, day, 7], [0.55, day, 8]])
    book = openpyxl.load_workbook(path)
    book.active["A2"].number_format = book.active["A3"].number_format = "0.0%"
    book.save(path)
    text = read("wet,day,n\n29.7%,2024-03-01,7\n55%,2024-03-01,8\n")
    assert_frame_equal(read_table(path), text, check_exact=True)


def test_merged_cells_fill_their_range_in_the_header_and_the_data(workbook):
    head = [["Gases of 2024"], ["gas", None, None, "fault"], ["H2", "CH4", "CO"]]
    body = [[None, *row] for row in head + sorted(ROWS, key=lambda row: row[-1])]
    table = read_table(merged(workbook(a=body), "B1:E1", "B2:D2", "E2:E3", "E4:E9", "E10:E15"))
    assert list(table) == ["H2", "CH4", "CO", "fault"]
    assert table["fault"].tolist() == ["a"] * 6 + ["b"] * 6
    assert [line for line, _ in table.attrs["left_out"]] == [1, 2]


def test_one_name_merged_over_several_columns_names_each(workbook):
    table = read_table(merged(workbook(a=[["gas", None, None, "fault"], *ROWS]), "A1:C1"))
    assert list(table) == ["gas", "gas (2)", "gas (3)", "fault"]


@pytest.mark.parametrize("heading", [[], [None, "code", "meaning"]])
def test_an_unnamed_column_is_a_column_and_a_legend_is_not(workbook, heading):
    rows = [["x", "y", "z", "class", None, *heading], *([*row, row[0] * 2] for row in ROWS)]
    rows[1] += [None, "a", "ash"]
    rows[2] += [None, "b", "beech"]
    table = read_table(workbook(a=rows))
    assert list(table) == ["x", "y", "z", "class", "column 5"]
    assert (len(table), table.attrs["legend"]) == (12, [6, 7])


def test_a_long_sheet_of_words_is_a_table_too(workbook):
    with pytest.raises(InputError, match="'numbers', 'words'"):
        read_table(workbook(numbers=ROWS, words=[["red", "oak"]] * 12))


def ods(path, rows):
    names = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="a">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_an_ods_file_is_read_unless_merged_rows_would_be_lost(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = ["".join(map(cell.format, row)) for row in X]
    np.testing.assert_array_equal(read_table(ods(tmp_path / "a.ods", rows)), X)
    rows[0] = rows[0].replace("office:value=", 'table:number-rows-spanned="2" office:value=', 1)
    with pytest.raises(InputError, match=r"merged rows.*\.xlsx"):
        read_table(ods(tmp_path / "a.ods", rows))


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"data": np.c_[X, Y]}, {}),
        ({"data": np.c_[X, Y].T}, {"transpose": True}),
        ({"y": Y[:, None], "X": X, "seed": 1}, {}),
        ({"X": X.T, "y": Y}, {}),
        ({"X": X, "y": Y, "Xt": X[:5], "yt": Y[:5]}, {"sheet": "X, y"}),
    ],
)
def test_matlab_variables_become_one_table(tmp_path, variables, options):
    savemat(tmp_path / "a.mat", variables)
    np.testing.assert_array_equal(read_table(tmp_path / "a.mat", **options), np.c_[X, Y])


@pytest.mark.parametrize("kind", [object, str])
def test_matlab_labels_may_be_text(tmp_path, kind):
    words = np.array(["ash", "beech"] * 6, dtype=kind)
    savemat(tmp_path / "a.mat", {"X": X, "species": words})
    assert read_table(tmp_path / "a.mat")["species"].tolist() == words.tolist()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"train": X, "test": X}, "'train', 'test'.*`sheet`"),
        ({"train": X, "test": X[:5]}, "'train', 'test'.*`sheet`"),
        ({"X": X, "y": Y[:5]}, "`sheet`"),
        ({"cube": np.ones((3, 4, 5))}, "cube is not a matrix"),
        ({"record": {"X": X}}, "no matrix"),
    ],
)
def test_matlab_variables_that_are_not_one_table_are_refused(tmp_path, variables, message):
    savemat(tmp_path / "a.mat", variables)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "a.mat")


ARFF = """% trees
@RELATION trees
@ATTRIBUTE 'leaf width' INTEGER
@ATTRIBUTE seen DATE "yyyy-MM-dd"
@ATTRIBUTE site {1, 2}
@ATTRIBUTE class {'red ash', "oak, old", 松}
@DATA
1.5, "2024-03-01", 1, 'red ash'
% checked
?, ?, ?, "oak, old"
3, 2024-03-02, 2, ?
{0 4, 1 2024-03-03, 3 松}
"""


def test_arff_keeps_quoted_missing_and_nominal_values(read):
    table = read(ARFF, name="a.arff").fillna({"leaf width": -1})
    assert table["leaf width"].tolist() == [1.5, -1, 3, 4]
    assert table["site"].fillna("gap").tolist() == ["1", "gap", "2", "1"]
    assert table["class"].fillna("gap").tolist() == ["red ash", "oak, old", "gap", "松"]
    with pytest.raises(InputError, match=r"ARFF.*elm.*line 8"):
        read(ARFF.replace(", 'red ash'", ", elm"), name="a.arff")
