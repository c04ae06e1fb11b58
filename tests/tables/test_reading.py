import csv
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from triptych import InputError
from triptych.tables import find_column, read_table

CLEAN = "n,width,mass,kind\n1,1.5,1200.5,oak\n2,-2.25,13000,red ash\n3,0.125,7,oak\n"
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
TREES = pd.DataFrame(
    {
        "n": [1, 2, 3],
        "width": [1.5, -2.25, 0.125],
        "mass": [1200.5, 13000, 7],
        "kind": ["oak", "red ash", "oak"],
    }
)
CELLS = [list(TREES), *TREES.to_numpy().tolist()]


def column(read, cells, separator=";"):
    rows = [f"{i}{separator}{cell}" for i, cell in enumerate(cells)]
    return read("\n".join([f"n{separator}x", *rows]))["x"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("raisin_bom.csv", {}),
        ("raisin_semicolon_decimalcomma.csv", {"sep": ";", "decimal": ","}),
        ("watermelon_gbk.csv", {"encoding": "gbk"}),
        ("kidney_missing_id.csv", {"na_values": ["?", "\t?"]}),
    ],
)
def test_outside_tables_match_pandas_told_how_to_read_them(shared, name, options):
    path = shared / "data" / "tables" / name
    expected = pd.read_csv(path, **options)
    for text in expected.select_dtypes("str"):
        expected[text] = expected[text].str.strip().replace("", np.nan)
    assert_frame_equal(read_table(path), expected, check_exact=True)


def test_kidney_table_has_two_classes_and_fourteen_measurements(shared):
    table = read_table(shared / "data/tables/kidney_missing_id.csv")
    assert table["class"].value_counts().to_dict() == {"ckd": 250, "notckd": 150}
    assert table.drop(columns="id").select_dtypes("number").shape == (400, 14)


def test_raisin_files_hold_the_same_numbers(shared):
    first, *others = map(read_table, sorted((shared / "data/tables").glob("raisin*")))
    assert_frame_equal(
        first,
        pd.read_excel(shared / "data/tables/raisin.xlsx", engine="openpyxl"),
        check_exact=True,
    )
    assert len(others) == 2
    for other in others:
        np.testing.assert_allclose(other.iloc[:, :7], first.iloc[:, :7], rtol=1e-14)


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "full-width commas": CLEAN.replace(",", "，"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   ").replace("red ash", '"red ash"'),
    "spaces and decimal commas": EUROPEAN.replace(";", " ").replace("red ash", '"red ash"'),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("13000", '"13,000"'),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("13000", "13.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\xa0200").replace("13000", "13 000"),
    "typed minus and digits": CLEAN.replace("-", "−").replace("1.5", "１．５"),
    "empty rows": "\n" + CLEAN.replace("oak\n", "oak\n,,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "padding and quotes": CLEAN.replace("width", ' "width " ').replace("oak", '"oak"\t'),
    "title": "Trees of the north wood\n" + CLEAN,
    "title with commas": "Trees, north wood, 2024\n\n" + CLEAN,
    "export details": "Trees,,,\nRows,3,,\nBy,me,,\n" + CLEAN,
    "group names": ",size,,\n" + CLEAN,
    "comments": "# trees, a, b, c\n#more\n" + CLEAN.replace("oak\n", "oak\n# checked, twice\n"),
    "names in a comment": "# made by numpy\n# " + CLEAN,
    "notes": CLEAN + "\nMeasured in May, by hand\nSource: the survey,,,\nend\n",
    "ruled line": CLEAN.replace("\n", "\n---,---,---,---\n", 1),
    "lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.replace(",", "\t").splitlines()),
    "no-break spaces": CLEAN.replace("red ash", "red\xa0ash"),
    "zero bytes at the end": CLEAN.replace("-", "−") + "\0" * 41,
    "stray zero byte": CLEAN.replace("red", "r\0ed"),
    "joined files": CLEAN.replace("3,0", HEADER + "\n3,0"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, form):
    assert_frame_equal(read(SAVED[form]), TREES, check_exact=True)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, None, 3),
        ("Trees\n\n" + BODY, None, 3),
        ("9,,,\n" + BODY, None, 4),
        ("1,5;2,5\n3,5;4,5\n", None, 2),
        ("1 2 3\n4 5 6\n", None, 2),
        ("low,big,yes\nlow,small,no\nhigh,big,yes\n", None, 3),
        ("cost,size,buy\nlow,small,no\nhigh,big,yes\n", ["cost", "size", "buy"], 2),
        ("# x y\n1.0e+00 2.5e-01\n2.0e+00 5.0e-01\n", ["x", "y"], 2),
        ("0,1,2,kind\n0.5,1.5,7,a\n2.5,3.5,8,b\n", ["0", "1", "2", "kind"], 2),
        ("0,1\n0.5,1.5\n2.5,3.5\n", None, 3),
        ("name,2019,2020\na,1.5,2\nb,3.5,4\n", ["name", "2019", "2020"], 2),
        ("x,y\n1 ,2 \n3 ,4 \nby me\n", ["x", "y"], 2),
        (",x,x, x \n0,1,2,3\n", ["column 1", "x", "x (2)", "x (3)"], 1),
        ("#,x\n1,2\n3,4\n", ["#", "x"], 2),
        ("tree kind\nred ash\nred oak\n", ["tree kind"], 2),
        ("Run 3\nbits\n0110\n1011\n", ["bits"], 2),
        ("sep=;\nx\n1,5\n2,5\n", ["x"], 2),
        ("bits,x\n0110,a\n1010,b\n", ["bits", "x"], 2),
    ],
)
def test_the_header_is_worked_out(read, text, names, rows):
    table = read(text)
    assert list(table) == (names or [f"column {i + 1}" for i in range(table.shape[1])])
    assert len(table) == rows


def test_the_header_can_be_stated(read):
    assert list(read("400,410\n1,2\n", header=True)) == ["400", "410"]
    assert read("a,b\nc,d\n", header=False).shape == (2, 2)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "", "?", "NA", "n/a", "-", "NaN", "#DIV/0!", "NULL"], [1.5] + [np.nan] * 8),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["inf", "1e-3", "+2"], [np.inf, 0.001, 2]),
    ],
)
def test_numbers_are_read_as_typed(read, cells, expected):
    np.testing.assert_array_equal(column(read, cells).to_numpy(float), expected)


@pytest.mark.parametrize(
    "form", ["${}", "￥{}", "₹ {}", "{} €", "{}\xa0₽", "HK${}", "R$ {}", "₩{}"]
)
def test_a_currency_sign_on_every_number_is_dropped(read, form):
    cells = [form.format("1,200.5"), "-" + form.format("3"), form.format("-0.25")]
    rows = "".join(f"{cell};n{i}\n" for i, cell in enumerate(cells))
    for header in "", "price;id\n":
        assert read(header + rows).iloc[:, 0].tolist() == [1200.5, -3, -0.25]


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€6"],
        ["5€50", "6€20"],
        ["$", "$$"],
        ["None", "NA", "mild"],
        ["None", "None"],
        ["007", "12"],
        ["0110", "1010"],
        ["1" * 400, "1" * 17],
        ["2", "3", "5more"] * 3,
        ["1_0", "2_0"],
        ["31.01.2024", "01.02.2024"],
        ["#ff0000", "a, b"],
    ],
)
def test_text_stays_text(read, cells):
    assert column(read, cells).tolist() == cells


def test_named_columns_are_kept_as_typed(read):
    cells = ["1011", "1,234", "?", "1e3", "2.50"]
    table = read("n; Bits \n" + "".join(f"1;{c}\n" for c in [*cells, ""]), text=["bits", "absent"])
    assert table["Bits"][:-1].tolist() == cells
    assert table["Bits"].isna().tolist() == [False] * 5 + [True]
    assert table["n"].tolist() == [1] * 6
    assert read("bits\n1011\n", text="bits")["bits"].tolist() == ["1011"]


def test_a_short_row_ends_in_gaps(read):
    assert read(CLEAN + "4,2.5\n").iloc[-1].isna().tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-2.25", "2.2o"), r"line 3, column 'width': '2.2o' is not a number"),
        ("x\nl.5\n2.5\n3.5\n", "line 2, column 'x': 'l.5'"),
        (BODY.replace("1.5", "l.5"), r"line 1, column 'column 2': 'l.5'"),
        (HEADER + "\n,cm,kg,\n" + BODY, r"line 2 \(', cm, kg'\) could be data.*`doubtful_rows`"),
        ("x;y\n1,234;a\n5;b\n", r"line 2, column 'x': '1,234' could have a decimal mark"),
        ('x,y\n1.5,a\n"1,234",b\n', r"line 3, column 'x': '1,234' could"),
        (EUROPEAN.replace("-2,25", "1.234"), r"line 3, column 'width': '1.234' could"),
        ("x;y\n1.234;0,5\n2.345;1,5\n", r"line 2, column 'x': '1.234' could"),
        (CLEAN.replace("13000", "13,000"), "line 3 has 5 cells where the table has 4"),
        ("x\n1,5\n2,5\n", "line 2 has 2 cells where the table has 1"),
        ("x y z\n1 2 3\n4 6\n7 8 9\n", "line 3 has 2 cells"),
        (CLEAN.replace("red", '"red'), "quotation marks on line 3"),
        (
            CLEAN + "Total,-0.625,14207.5,\n",
            r"line 5 \('Total, -0.625.*`doubtful_rows`.*delete the line",
        ),
        ("400,410,kind\n" + "0.5,0.25,a\n0.5,0.75,b\n" * 5, "line 1 could be names or data"),
        ("x,y\n55%,a\n30,b\n", "line 3, column 'x': '30' has no per cent sign"),
        ("a,b,\n1,2,\n1,000,3,\n4,5,\n", "line 3 has 3 cells where the table has 2"),
        (HEADER, "no rows"),
        ("", "no table"),
        (bytes(range(256)) * 9, "binary"),
        (b"\xd0\xcf\x11\xe0", "cannot be read as a workbook"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refusal_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_other_things_are_refused_by_name(read, tmp_path):
    for name in "a.pdf", "a.JSON", "a.pkl":
        with pytest.raises(InputError, match=f"{name}: .* files are not read"):
            read(CLEAN, name=name)
    with pytest.raises(InputError, match="this is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv")


def test_the_one_sheet_with_a_table_is_found(workbook):
    as_text = [[None, *map(str, row)] for row in CELLS]
    path = workbook(notes=[["by", "me"], ["on", "Monday"]], trees=[["Trees"], [], *as_text], new=[])
    assert_frame_equal(read_table(path), TREES)


def test_several_tables_need_a_sheet(workbook):
    path = workbook(May=CELLS, June=CELLS[:3])
    assert len(read_table(path, sheet="june")) == 2
    with pytest.raises(InputError, match="'May', 'June'"):
        read_table(path)
    with pytest.raises(InputError, match="Did you mean 'June'"):
        read_table(path, sheet="Jun")


def test_stored_numbers_are_never_in_doubt(workbook):
    table = read_table(workbook(a=[["x", "y"], [1.234, "0,5"], [2.345, "1,5"]]))
    assert table.to_numpy().tolist() == [[1.234, 0.5], [2.345, 1.5]]


def test_stored_numbers_gain_no_digits_as_text(workbook):
    path = workbook(a=[["x", "y"], [1.234, 1.234], [2.5, "new"], [3, "old"]])
    table = read_table(path, text=["x"])
    assert table.to_numpy().T.tolist() == [["1.234", "2.5", "3"], ["1.234", "new", "old"]]
    assert table.attrs["encoding"] is None


def test_a_formula_gives_its_stored_result(workbook, tmp_path):
    path = workbook(a=[["x", "y"], [1, 2], [3, "=A3*2"]])
    with pytest.raises(InputError, match="cell B3 has no stored result"):
        read_table(path)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as new:
        for part in old.namelist():
            xml = old.read(part).replace(b"<v></v>", b"<v />")
            new.writestr(part, xml.replace(b"</f><v />", b"</f><v>6</v>"))
    assert read_table(tmp_path / "saved.xlsx")["y"].tolist() == [2, 6]


def test_a_column_is_found_or_the_nearest_is_offered():
    assert find_column(TREES, " KIND ") == "kind"
    assert find_column(pd.DataFrame(columns=["x", "X"]), "X") == "X"
    with pytest.raises(InputError, match="Did you mean 'width'"):
        find_column(TREES, "Widht")


FLOATS = st.floats(allow_nan=False)
WORDS = st.text("ab ,;|\t\n\"'#é好", max_size=6).map(lambda middle: f"x{middle}y")


@given(
    rows=st.lists(st.tuples(FLOATS, WORDS, st.integers(-(10**14), 10**14), FLOATS), min_size=1),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_written_table_is_read_back_exactly(tmp_path_factory, rows, separator, mark, encoding):
    expected = pd.DataFrame([(0.5, "a", 1, 0.5), *rows], columns=list("abcd"))
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(expected)
        writer.writerows([str(v).replace(".", mark) for v in row] for row in expected.to_numpy())
    assert_frame_equal(read_table(path), expected, check_exact=True)
