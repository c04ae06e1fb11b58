"""Nothing is dropped or rewritten on a guess: the file proves it, or an option settles it."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triptych import InputError
from triptych.tables import read_raw, read_table
from triptych.tables.cells import Form, Question

RNG = np.random.default_rng(0)
VALUES = [f"{x:.2f},{y:.2f}" for x, y in RNG.uniform(1, 9, (30, 2))]
NAMES = ["".join(RNG.choice(list("abcdefgh"), 6)) for _ in range(30)]
TABLES = {
    "series": "id,x,y,class\n" + "".join(f"S{i},{v},{'ab'[i % 2]}\n" for i, v in enumerate(VALUES)),
    "numbered": "n,x,y,class\n" + "".join(f"{i},{v},{i % 2}\n" for i, v in enumerate(VALUES)),
    "class first": "class,x,y,n\n"
    + "".join(f"{'ab'[i % 2]},{v},{i}\n" for i, v in enumerate(VALUES)),
    "names": "who,x,y,class\n"
    + "".join(f"{n},{v},a\n" for n, v in zip(NAMES, VALUES, strict=True)),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(
    "words", [["Mittelwert"], ["Moyenne", "Écart-type"], ["Итого"], ["标准差"], ["Total (n=30)"]]
)
def test_summary_rows_in_any_language_are_asked_about(read, kind, words):
    text = TABLES[kind] + "".join(f"{word},5.1,5.2,\n" for word in words)
    with pytest.raises(InputError, match=r"line 32 .*5\.1.*`doubtful_rows`.*delete the line"):
        read(text)
    skipped = read(text, doubtful_rows="skip")
    assert (len(skipped), len(skipped.attrs["left_out"])) == (30, len(words))
    assert len(read(text, doubtful_rows="keep", text=["n"])) == 30 + len(words)


@pytest.mark.parametrize("word", ["Mean", "SD", "合计"])
def test_a_summary_that_is_named_in_the_labels_column_is_asked_about(read, word):
    with pytest.raises(InputError, match=r"line 32 .*`doubtful_rows`"):
        read(TABLES["numbered"] + f"30,5.1,5.2,{word}\n")


def test_a_few_words_right_below_the_table_may_be_a_name(read):
    with pytest.raises(InputError, match=r"line 32 .*Mary Ann Smith.*`doubtful_rows`"):
        read(TABLES["names"] + "Mary Ann Smith,,,\n")
    assert len(read(TABLES["names"] + "Mary Ann Smith,,,\n", doubtful_rows="keep")) == 31
    assert len(read(TABLES["names"] + "\nMary Ann Smith,,,\n")) == 30


def test_a_short_column_of_numbers_beyond_an_empty_one_is_no_legend(read):
    rows = (f"{v},,{i if i < 5 else ''}\n" for i, v in enumerate(VALUES))
    assert list(read("x,y,,late\n" + "".join(rows))) == ["x", "y", "late"]


def test_a_subtotal_among_numbered_cases_is_asked_about(read):
    text = TABLES["series"].replace("S15,", "Zwischensumme,70,80,a\nS15,")
    with pytest.raises(InputError, match="line 17"):
        read(text)
    assert [line for line, _ in read(text, doubtful_rows="skip").attrs["left_out"]] == [17]


@pytest.mark.parametrize("kind", TABLES)
def test_every_line_that_is_neither_header_nor_data_is_counted(read, kind):
    header, first, rest = TABLES[kind].split("\n", 2)
    table = read(f"Trial 7\n\n{header}\n{first}\n# checked\n{header}\n{rest}\nSource: our lab\n")
    assert len(table) == 30
    assert [line for line, _ in table.attrs["left_out"]] == [1, 5, 6, 37]


CELLS = st.sampled_from(["", "-", "?", "NA", "1", "2.5", "-3"])
ROWS = st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["", "-", "+", "# 1", "None", "oak"])))


@settings(max_examples=150)
@given(
    ROWS,
    st.sampled_from(["n{}", "#{}", "# {}", "{}", "sample no. {}"]),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_rows_in_equal_rows_out(tmp_path_factory, rows, name, separator, id_first):
    rows = [("0.5", "1.5", "oak")] * 3 + rows
    turn = slice(None, None, 1 if id_first else -1)
    ids = [name.format(i) for i in range(len(rows))]
    path = tmp_path_factory.getbasetemp() / "rows.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(["id", "x", "y", "class"][turn])
        writer.writerows([i, *row][turn] for i, row in zip(ids, rows, strict=True))
    table = read_table(path, text=["id", "class"], doubtful_rows="keep")
    assert (table["id"].tolist(), table.attrs["left_out"]) == (ids, [])
    assert table["class"].fillna("").tolist() == [row[2] for row in rows]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b,c\n+,-,+\n-,-,-\n+,+,-\n-,-,-\n", 4),
        ("x,y\n1,2\n-,-\n3,4\n", 3),
        ("class,x\n# 1,1.5\n# 2,2.5\nnone,3.5\n# 1,4.5\n", 4),
        ("id,x,y\nn1,1,2\nn2,3,4\nn3,,\n", 3),
        ("id,x,y\n#1,1,2\n#2,3,4\n#3\n", 3),
        (TABLES["names"] + "Zoe,,,\n", 31),
        (TABLES["series"] + "S30,1.5,2.5,\n", 31),
    ],
    ids=range(7),
)
def test_odd_rows_of_data_are_kept_with_no_question(read, text, rows):
    assert len(read(text)) == rows


@pytest.mark.parametrize(
    ("cells", "option", "answer", "expected"),
    [
        ("950 1.200 12.500", "decimal", "comma", [950, 1200, 12500]),
        ("950 1.200 12.500", "decimal", "point", [950, 1.2, 12.5]),
        ("950 1,200", "decimal", "point", [950, 1200]),
        ("950 1,200", "decimal", "comma", [950, 1.2]),
        ("<0.1 <0.1 2.5 >10", "below_limit", "half", [0.05, 0.05, 2.5, 10]),
        ("≤0,2 2,5", "below_limit", "zero", [0, 2.5]),
        ("<1 4 7", "below_limit", "limit", [1, 4, 7]),
        ("<1 " * 9 + "2 3 4 5 6 7", "below_limit", "zero", [0] * 9 + [2, 3, 4, 5, 6, 7]),
        ("未检出 <0.2 BDL 2.5 3.5 4.5", "below_limit", "half", [0.1, 0.1, 0.1, 2.5, 3.5, 4.5]),
        ("<LOD " * 5 + "2.5 3.5 4.5", "missing", ["<LOD"], [np.nan] * 5 + [2.5, 3.5, 4.5]),
        ("n.d. 2.5 3.5", "missing", ["n.d."], [np.nan, 2.5, 3.5]),
    ],
)
def test_a_question_about_a_value_names_the_option_that_answers_it(
    read, cells, option, answer, expected
):
    text = "n;x\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells.split()))
    with pytest.raises(InputError, match=f"column 'x'.*`{option}`"):
        read(text)
    np.testing.assert_array_equal(read(text, **{option: answer})["x"], expected)


def test_not_detected_takes_no_limit_from_a_column_that_states_two(read):
    with pytest.raises(InputError, match=r"'BDL'.*`missing`"):
        read("x\n<0.1\n<0.5\nBDL\n1.5\n2.5\n3.5\n", below_limit="half")


def test_an_answer_that_is_not_offered_is_refused(read):
    with pytest.raises(InputError, match="decimal must be one of point, comma"):
        read("x\n1\n", decimal=",")


def test_a_table_with_a_case_in_each_column_is_turned(read):
    rows = list(csv.reader(TABLES["series"].splitlines()))
    turned = "\n".join(map(",".join, zip(*rows, strict=True)))
    assert read(turned, transpose=True).equals(read(TABLES["series"]))
    with pytest.raises(InputError, match="`transpose`"):
        read(turned)


def test_a_question_reaches_a_caller_who_may_answer_it(workbook):
    path = workbook(a=[[1, 2], [3, 4]], b=[[5, 6], [7, 8]])
    with pytest.raises(Question, match=r"^more than one table") as question:
        read_raw(path, None, Form())
    assert question.value.choices == ["a", "b"]


@pytest.mark.parametrize(
    ("kind", "first"),
    [
        ("series", "S99,n.d.,n.d.,a"),
        ("series", "S99,1.5,n.d.,a"),
        ("series", "S99,lost,n.d.,a"),
        ("numbered", "99,n.d.,n.d.,1"),
        ("class first", "a,n.d.,n.d.,n.d."),
        ("names", "Ann,n.d.,n.d.,a"),
    ],
)
def test_a_first_row_with_words_for_gaps_is_not_taken_for_names(read, kind, first):
    text = first + "\n" + TABLES[kind].split("\n", 1)[1]
    with pytest.raises(InputError, match=r"line 1 .*could be names.*`header`.*`missing`"):
        read(text)
    assert len(read(text, missing=["n.d.", "lost"])) == 31
    assert len(read(text, header=True)) == 30


@pytest.mark.parametrize("names", ["x,y,a", "x,2020,kind", "x,x,kind"])
def test_names_that_are_a_little_like_data_need_no_question(read, names):
    rows = "".join(f"{v},{'ab'[i % 2]}\n" for i, v in enumerate(VALUES))
    assert len(read(f"{names}\n{rows}")) == 30
