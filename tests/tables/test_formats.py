"""Workbooks, MATLAB files and ARFF files."""

import datetime
import re
import struct
import zipfile
from pathlib import Path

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


def test_an_unnamed_column_is_a_column_and_a_legend_is_not(workbook):
    rows = [["x", "y", "z", "class"], *([*row, row[0] * 2] for row in ROWS)]
    rows[1] += [None, "a", "ash"]
    rows[2] += [None, "b", "beech"]
    table = read_table(workbook(a=rows))
    assert list(table) == ["x", "y", "z", "class", "column 5"]
    assert (len(table), table.attrs["legend"]) == (12, [6, 7])


@pytest.mark.parametrize(
    ("heading", "names"),
    [(["dose", "site"], ["dose", "site"]), (["dose", None], ["dose", "column 6"])],
)
def test_a_named_column_is_never_a_legend(workbook, heading, names):
    rows = [["x", "y", "z", "class", None, *heading], *map(list, ROWS)]
    rows[1] += [None, 10, "arm"]
    rows[2] += [None, 20, "leg"]
    table = read_table(workbook(a=rows))
    assert list(table) == ["x", "y", "z", "class", *names]
    assert table[names[1]].dropna().tolist() == ["arm", "leg"]


def test_a_long_sheet_of_words_is_a_table_too(workbook):
    with pytest.raises(InputError, match="'numbers', 'words'"):
        read_table(workbook(numbers=ROWS, words=[["red", "oak"]] * 12))


def edited(path, sheet, *, state="visible", **cells):
    book = openpyxl.load_workbook(path)
    book[sheet].sheet_state = state
    for name, value in cells.items():
        book[sheet][name] = value
    book.save(path)
    return path


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
@pytest.mark.parametrize("shown", [[["About"], ["Measured in May"]], [["rows", 12], ["runs", 2]]])
def test_a_hidden_sheet_that_could_be_the_table_is_asked_about(workbook, state, shown):
    path = edited(workbook(shown=shown, data=ROWS), "data", state=state)
    with pytest.raises(InputError, match=r"'shown', 'data' \(hidden\).*`sheet`"):
        read_table(path)
    assert len(read_table(path, sheet="data")) == 12


def test_a_hidden_list_is_no_rival_to_a_table(workbook):
    path = edited(workbook(data=ROWS, choices=[["a"], ["b"]]), "choices", state="hidden")
    assert len(read_table(path)) == 12


@pytest.mark.parametrize("junk", [{"XFD1048576": "x"}, {"BZ1000000": "x"}, {"B2": "=1+1"}])
def test_junk_on_another_sheet_does_not_matter(workbook, junk):
    path = edited(workbook(data=ROWS, notes=[["by me"]]), "notes", **junk)
    assert len(read_table(path, sheet="data")) == 12


def test_a_stray_cell_on_the_tables_sheet_is_named_as_the_cause(workbook):
    with pytest.raises(InputError, match="stray cell"):
        read_table(edited(workbook(data=ROWS), "data", XFD1048576="x"))


def with_cell(path, cell, *, is_stale, prefix=""):
    """Return a copy of a workbook, in which this XML stands for the cell that holds 99."""
    copy = path.with_name("copy.xlsx")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for part in old.namelist():
            xml = old.read(part).decode()
            if not is_stale:
                xml = xml.replace('fullCalcOnLoad="1"', "")
            if "worksheets/" in part:
                xml = re.sub("<c [^>]*><v>99</v></c>", cell, xml)
                xml = re.sub(r"<(/?)(?=\w)", rf"<\g<1>{prefix}", xml)
                xml = xml.replace("xmlns=", f"xmlns:{prefix[:-1]}=" if prefix else "xmlns=")
            new.writestr(part, xml)
    return copy


@pytest.mark.parametrize("prefix", ["", "x:"])
@pytest.mark.parametrize(
    ("cell", "is_stale"),
    [
        ('<c r="B3"><f>A3*2</f><v>0</v></c>', True),
        ('<c r="B3"><f>A3*2</f><v/></c>', False),
        ('<c r="B3" t="str"><f>A3*2</f></c>', False),
        ('<c s="0" r="B3">\n <f t="shared" si="0"/>\n</c>', False),
    ],
)
def test_an_uncomputed_formula_is_refused_however_it_is_written(workbook, cell, is_stale, prefix):
    path = workbook(a=[["x", "y"], [1, 2], [3, 99]])
    with pytest.raises(InputError, match="cell B3 has no stored result"):
        read_table(with_cell(path, cell, is_stale=is_stale, prefix=prefix))


@pytest.mark.parametrize(
    ("cell", "is_stale", "expected"),
    [
        ('<c r="B3"><f>A3*0</f><v>0</v></c>', False, 0),
        ('<c r="B3"><f>A3/6</f><v>0.5</v></c>', True, 0.5),
        ('<c r="B3" t="str"><f>""</f><v></v></c>', False, np.nan),
    ],
)
def test_a_computed_formula_may_give_zero_or_nothing(workbook, cell, is_stale, expected):
    path = workbook(a=[["x", "y"], [1, 2], [3, 99]])
    table = read_table(with_cell(path, cell, is_stale=is_stale))
    np.testing.assert_array_equal(table["y"], [2, expected])


def test_an_uncomputed_formula_in_an_xls_file_is_refused():
    # xlwt wrote this file, with the rows (x, y), (1, 2) and (3, =A3*2).
    with pytest.raises(InputError, match="cell B3 has no stored result"):
        read_table(Path(__file__).with_name("uncomputed.xls"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "start",
    [
        "<html><body>",
        "\n<!DOCTYPE html>\n",
        '<?xml version="1.0"?>\n<Workbook>',
        "<meta charset=utf-8>",
        "MIME-Version: 1.0\n",
        "",
    ],
)
def test_a_web_page_or_xml_under_another_name_is_refused(read, start, encoding):
    page = start + "<TABLE>\n<TR><TD>1.5</TD><TD>a</TD></TR>\n</TABLE>"
    for sheet in None, "Sheet1":
        with pytest.raises(InputError, match=r"HTML.*XML.*CSV"):
            read(page, encoding, name="a.xls", sheet=sheet)


def test_names_in_angle_brackets_are_no_markup(read):
    assert list(read("<DATE>,<OPEN>\n1,2.5\n2,3.5\n")) == ["<DATE>", "<OPEN>"]


def ods(path, **sheets):
    names = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    body = "".join(
        f'<table:table table:name="{name}">{"".join(rows)}</table:table>'
        for name, rows in sheets.items()
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>{body}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(*cells, times=1):
    content = "".join(cell if isinstance(cell, str) else ods_cell(cell) for cell in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{content}</table:table-row>'


def ods_cell(value, *, rows=None, columns=None, times=1):
    spans = f'table:number-rows-spanned="{rows}" table:number-columns-spanned="{columns}" '
    return (
        f'<table:table-cell {spans if rows else ""}table:number-columns-repeated="{times}" '
        f'office:value-type="float" office:value="{value}"/>'
    )


COVERED = "<table:covered-table-cell/>"


def test_merged_cells_of_an_ods_file_fill_their_range_on_their_own_sheet(tmp_path):
    rows = [
        ods_row(5, 5, 7, 9, times=2),
        ods_row(ods_cell(4, times=2), ods_cell(8, rows=2, columns=2), COVERED),
        ods_row(6, 6, COVERED, COVERED),
        ods_row(ods_cell(3, rows=1, columns=2), COVERED, 1, 2),
        ods_row(ods_cell(2, rows=2, columns=0), 1, 1, 1),  # as pandas writes it
        ods_row("<table:table-cell/>", 7, 7, 7),
    ]
    path = ods(tmp_path / "a.xlsx", plain=[ods_row(*row) for row in X], merged=rows)
    expected = [[5, 5, 7, 9], [5, 5, 7, 9], [4, 4, 8, 8], [6, 6, 8, 8], [3, 3, 1, 2]]
    expected += [[2, 1, 1, 1], [2, 7, 7, 7]]
    assert read_table(path, sheet="merged").to_numpy().tolist() == expected
    np.testing.assert_array_equal(read_table(path, sheet="plain"), X)


def test_a_stray_cell_in_an_ods_file_is_named_as_the_cause(tmp_path):
    empty = '<table:table-cell table:number-columns-repeated="1000"/>'
    notes = [ods_row(1), ods_row(empty, times=1_000_000), ods_row(empty, 1)]
    path = ods(tmp_path / "a.ods", data=[ods_row(*row) for row in X], notes=notes)
    with pytest.raises(InputError, match=r"stray cell.*\.xlsx"):
        read_table(path, sheet="data")


@pytest.mark.parametrize("end", ["/>", "></table:table-cell>"])
def test_an_uncomputed_formula_refuses_only_its_own_sheet_of_an_ods_file(tmp_path, end):
    formula = '<table:table-cell table:formula="of:=[.A3]*2"'
    result = ' office:value-type="float" office:value="6"'
    top = ods_row(5, 7, times=2)
    path = ods(
        tmp_path / "a.ods",
        computed=[top, ods_row(3, formula + result + end)],
        uncomputed=[top, ods_row(3, formula + end)],
    )
    assert read_table(path, sheet="computed").iloc[-1].tolist() == [3, 6]
    with pytest.raises(InputError, match="cell B3 has no stored result"):
        read_table(path, sheet="uncomputed")


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"data": np.c_[X, Y]}, {}),
        ({"data": np.c_[X, Y].T}, {"transpose": True}),
        ({"y": Y[:, None], "X": X, "seed": 1}, {}),
        ({"X": X.T, "y": Y}, {}),
        ({"X": X, "y": Y, "Xt": X[:5], "yt": Y[:5]}, {"sheet": "X, y"}),
        ({"X": X, "info": {"y": Y, "seed": 1, "by": "me"}}, {}),
        ({"all": {"data": {"X": X}, "y": Y}}, {}),
        ({"train": {"X": X, "y": Y}, "test": {"X": X, "y": Y}}, {"sheet": "train"}),
        ({"X": X, "info": {"y": Y, "layers": [9, 5]}}, {"sheet": "X,info.y"}),
        ({"cases": np.rec.fromarrays([*X.T, Y], names="a,b,c,y")}, {"sheet": "cases"}),
    ],
)
def test_matlab_variables_become_one_table(tmp_path, variables, options):
    savemat(tmp_path / "a.mat", variables)
    np.testing.assert_array_equal(read_table(tmp_path / "a.mat", **options), np.c_[X, Y])


def cells(*values):
    array = np.empty(len(values), dtype=object)
    for place, value in enumerate(values):
        array[place] = value
    return array


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"data": np.c_[X, Y], "names": cells("a", "b", "c", "y")}, {}),
        ({"data": np.c_[X, Y], "names": np.array(["a", "b", "c", "y"])}, {}),
        ({"data": np.c_[X, Y].T, "names": cells("a", "b", "c", "y")}, {"transpose": True}),
        ({"X": X, "y": Y, "names": cells("a", "b", "c")}, {}),
        ({"X": X.T, "y": Y, "names": cells("a", "b", "c")}, {}),
        ({"raw": np.array([["a", "b", "c", "y"], *np.c_[X, Y].tolist()], dtype=object)}, {}),
    ],
)
def test_matlab_names_name_the_columns(tmp_path, variables, options):
    savemat(tmp_path / "a.mat", variables)
    table = read_table(tmp_path / "a.mat", **options)
    assert list(table) == ["a", "b", "c", "y"]
    np.testing.assert_array_equal(table, np.c_[X, Y])


def test_a_matlab_name_for_each_row_is_a_column(tmp_path):
    ids = [f"S{i}" for i in range(12)]
    savemat(tmp_path / "a.mat", {"X": X, "id": cells(*ids)})
    assert read_table(tmp_path / "a.mat")["id"].tolist() == ids


def matlab_object(name, kind):
    """Return the bytes of a variable such as a table, which scipy cannot write."""

    def element(code, content):
        return struct.pack("=II", code, len(content)) + content + bytes(-len(content) % 8)

    def flags(matlab_class):
        return element(6, struct.pack("=II", matlab_class, 0))

    shape = element(5, struct.pack("=ii", 1, 1))
    reference = element(14, flags(13) + shape + element(1, b"") + element(6, bytes(4)))
    words = element(1, name) + element(1, b"MCOS") + element(1, kind)
    return element(14, flags(17) + words + reference)


@pytest.mark.parametrize("others", [{}, {"X": X}])
def test_a_matlab_object_is_refused_with_the_way_to_export_it(tmp_path, others):
    path = tmp_path / "a.mat"
    savemat(path, others)
    with path.open("ab") as file:
        file.write(matlab_object(b"T", b"table") + matlab_object(b"y", b"categorical"))
    for sheet in None, "T":
        with pytest.raises(InputError, match="writetable"):
            read_table(path, sheet=sheet)
    if others:
        np.testing.assert_array_equal(read_table(path, sheet="X"), X)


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
        ({"record": {"seed": 1}}, "no matrix"),
        ({"X": X, "info": {"y": Y[:5]}}, "'X', 'info.y'.*`sheet`"),
        ({"X": X, "names": cells("a", "b")}, "'X', 'names'.*`sheet`"),
        ({"X": X, "y": np.arange(12) % 3, "kinds": cells("a", "b", "c")}, "'kinds'.*`sheet`"),
        ({"X": X, "means": X.mean(axis=0)}, "3 cases or 12.*`sheet` to X,means.*set it to X"),
        ({"X": X.T, "names": cells("a", "b", "c")}, "3 cases or 12.*`transpose`"),
        ({"runs": cells(X, X[:5])}, "runs has a cell that is not one real number"),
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


def test_an_arff_comment_may_end_any_line(read):
    text = (
        "@relation r % Ann's\n@attribute\tx\tinteger % in cm\n@attribute 'salt %' {5%,'9 %'}% two\n"
        "@data % now\n1.5,5% % it's low\n2,'9 %' % high\n"
    )
    table = read(text, name="a.arff")
    assert table.to_dict("list") == {"x": [1.5, 2], "salt %": ["5%", "9 %"]}


def test_an_arff_string_stays_text(read):
    text = "@relation r\n@attribute code STRING\n@data\n'1.10'\n1.1\n1e3\n"
    assert read(text, name="a.arff")["code"].tolist() == ["1.10", "1.1", "1e3"]
