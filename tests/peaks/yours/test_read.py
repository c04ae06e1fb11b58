"""Files as people save them score as the arrays behind them do, or are refused by name."""

import gzip
import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from triptych import InputError
from triptych.peaks import Accuracy, peak_rmse, score, true_peaks
from triptych.peaks.grid import even_nodes
from triptych.peaks.yours.read import read_prediction, read_samples, read_truth
from triptych.peaks.yours.read.predictions import name_files

LAM0 = np.arange(1, 33) / 32
LAM1 = np.arange(24) / 12
X, Y = np.meshgrid(LAM0, LAM1, indexing="ij")
TRUTH = [1 / (0.01 + (X - at - 0.21 * Y) ** 2) for at in (0.3, 0.33)]
NOISY = [g * np.random.default_rng(0).lognormal(0, 0.4, g.shape) for g in TRUTH]
MIDPOINTS = (TRUTH[0][1:] + TRUTH[0][:-1]) / 2, (TRUTH[1][:, 1:] + TRUTH[1][:, :-1]) / 2
KEY = true_peaks(TRUTH, (LAM0, LAM1), prominence=1)


def arrays(surfaces, **changes):
    return {"lambda0": LAM0, "lambda1": LAM1, "g00": surfaces[0], "g11": surfaces[1]} | changes


def table(surfaces):
    full = arrays(surfaces, lambda0=X, lambda1=Y)
    return pd.DataFrame({name: array.ravel() for name, array in full.items()})


@pytest.fixture
def write(tmp_path):
    def write(content):
        """Save arrays as .npz, and a table, text or bytes as CSV."""
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        if isinstance(content, dict):
            np.savez_compressed(path := path.with_suffix(".npz"), **content)
        elif isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def from_files(truth, prediction, smooth=True, **rules):
    known = read_truth(truth)
    key = true_peaks(known.content, known.grid, **{"prominence": 1} | rules)
    return score(key, read_prediction(prediction, key).content, smooth=smooth).value


def assert_names_only(error, path):
    """Check that an error begins with this file, and names no other in its folder."""
    assert error.file == path
    assert str(error).startswith(f"{path}: ")
    assert str(error).count(str(path.parent)) == 1


def savetxt(frame):
    np.savetxt(text := io.StringIO(), frame, header=" ".join(frame))
    return text.getvalue()


FORMS = {
    "table": table,
    "shuffled, with an index": lambda g: table(g).sample(frac=1, random_state=0).to_csv(),
    "European": lambda g: table(g).to_csv(index=False, sep=";", decimal=",").encode("utf-16"),
    "titled": lambda g: "My run\r\n\r\n" + table(g).to_csv(index=False, lineterminator="\r\n\r\n"),
    "savetxt": lambda g: savetxt(table(g)),
    "spelt otherwise": lambda g: table(g).set_axis([" Lambda_0 (K)", "λ₁", "G00 ", "g_11"], axis=1),
    "round-off": lambda g: table(g).assign(lambda1=lambda t: t.lambda1 + t.lambda0 - t.lambda0),
    "arrays": arrays,
    "arrays beside a pickle": lambda g: arrays(g, notes=np.array({"by": "me"})),
    "descending": lambda g: arrays([a[::-1] for a in g], lambda0=LAM0[::-1]),
    "column vector": lambda g: arrays(g, lambda0=LAM0[:, None]),
    "meshgrid's own order": lambda g: arrays([a.T for a in g], lambda0=X.T, lambda1=Y.T),
    "flat arrays": lambda g: dict(table(g)[::-1]),
}
ROUNDED = {
    "3 decimals": lambda g: table(g).round({"lambda0": 3, "lambda1": 3}),
    "3 figures": lambda g: table(g).to_csv(index=False, float_format="%.3g"),
    "float32": lambda g: {name: a.astype(np.float32) for name, a in arrays(g).items()},
}


@pytest.mark.parametrize("name", FORMS | ROUNDED)
def test_every_form_of_a_surface_scores_as_the_arrays_do(write, name):
    form = (FORMS | ROUNDED)[name]
    expected = pytest.approx(score(KEY, NOISY).value, rel=2e-3 if name in ROUNDED else 1e-12)
    assert from_files(write(form(TRUTH)), write(arrays(NOISY))) == expected
    assert from_files(write(arrays(TRUTH)), write(form(NOISY))) == expected


def test_the_encoding_reaches_every_kind_of_table(write):
    def save(frame):
        return write(frame.assign(温度=1.5).to_csv(index=False).encode("shift_jis"))

    readings = [
        read_truth(save(table(TRUTH)), encoding="shift_jis"),
        read_prediction(save(table(NOISY)), KEY, encoding="shift_jis"),
        read_prediction(save(GUESSES.drop(columns="slice")), KEY, encoding="shift_jis"),
        read_samples(save(WHERE.assign(bits=TEXTS)), encoding="shift_jis"),
    ]
    assert [reading.unused_columns for reading in readings] == [["温度"]] * 4


def test_a_workbook_is_read(tmp_path, write):
    table(TRUTH).to_excel(tmp_path / "truth.xlsx", startrow=2)
    value = from_files(tmp_path / "truth.xlsx", write(table(NOISY)))
    assert value == pytest.approx(score(KEY, NOISY).value)


def midpoint_table(g00, g11, pad=(0, 1)):
    widths = [pad, (0, 0)], [(0, 0), pad]
    padded = [np.pad(g, w, constant_values=np.nan) for g, w in zip((g00, g11), widths, strict=True)]
    return table(padded).rename(columns={"g00": "g00_mid", "g11": "g11_mid"})


@pytest.mark.parametrize(
    "content",
    [
        arrays(MIDPOINTS),
        arrays([g[:, ::-1] for g in MIDPOINTS], lambda1=LAM1[::-1]),
        midpoint_table(*MIDPOINTS)[::-1],
        midpoint_table(*MIDPOINTS, pad=(1, 0)),
    ],
)
def test_truth_may_lie_on_midpoints(write, content):
    expected = peak_rmse(MIDPOINTS, NOISY, (LAM0, LAM1), prominence=1).value
    assert expected != score(KEY, NOISY).value
    assert from_files(write(content), write(table(NOISY))) == pytest.approx(expected)


def test_one_column_may_serve_both_axes_and_one_axis_may_be_left_out(write):
    both = table(TRUTH).drop(columns="g11")
    for truth, content in (TRUTH[0], both.rename(columns={"g00": "g"})), ((TRUTH[0], None), both):
        expected = peak_rmse(truth, NOISY, (LAM0, LAM1), prominence=1).value
        assert from_files(write(content), write(table(NOISY))) == pytest.approx(expected)


def test_a_scan_is_read_in_each_form(write):
    truth = write({"lambda0": LAM0, "g00": MIDPOINTS[0][:, 5]})
    curve = pd.DataFrame({"lambda0": LAM0, "g00": NOISY[0][:, 5]})
    expected = peak_rmse(MIDPOINTS[0][:, 5], curve.g00, LAM0).value
    for content in curve[::-1], dict(curve), curve.assign(lambda1=7):
        assert from_files(truth, write(content)) == pytest.approx(expected)
    peak = (LAM0[1:] - 1 / 64)[MIDPOINTS[0][:, 5].argmax()]
    assert from_files(truth, write("position\n0.5\n")) == pytest.approx(0.5 - peak)


@pytest.mark.parametrize("number", sorted(set(range(1, 18)) - {7, 8}))  # see test_reference.py
def test_files_give_the_reference_scores(shared, write, number):
    case = dict(np.load(shared / f"reference/peakrmse/case_{number:02}.npz"))
    grid = {"lambda0": case["lam0"], "lambda1": case["lam1"]}
    span = len(case["lam0"]) * (case["lam0"][1] - case["lam0"][0])
    rules = {"margin": case["margin2"] / span, "inference_margin": case["margin1"] / span}
    truth = write(grid | {f"g{a}{a}": case[f"gt_g{a}{a}"] for a in case["axes"]})
    for method in case["methods"]:
        if method == "given":
            content = pd.DataFrame({"slice": case["out_a0_slice"], "position": case["guess0"]})
        elif method.startswith("w"):
            content = grid | {"accuracy0": case["w_acc0"]}
        else:
            content = grid | {f"g{a}{a}": case[f"pred_g{a}{a}"] for a in case["axes"]}
        smooth = "smooth" in method
        value = from_files(truth, write(content), smooth, prominence=float(case["C"]), **rules)
        assert value == pytest.approx(case[f"out_{method}_rmse"], abs=1e-9)


def test_accuracies_are_marked_as_such(write):
    curves = [g / g.max() for g in MIDPOINTS]
    content = midpoint_table(*curves).set_axis(["lam0", "lam1", "accuracy0", "accuracy1"], axis=1)
    expected = score(KEY, Accuracy(curves)).value
    assert from_files(write(arrays(TRUTH)), write(content)) == pytest.approx(expected)


@given(st.integers(3, 300), st.floats(-50, 50), st.floats(0.005, 5), st.data())
def test_rounding_is_forgiven_but_a_missing_node_never(n, first, step, data):
    nodes = first + step * np.arange(n + 1)
    assert_allclose(even_nodes(nodes.round(3), "axis"), nodes, atol=0.000501)
    with pytest.raises(InputError, match="unevenly"):
        even_nodes(np.delete(nodes, data.draw(st.integers(1, n - 1))).round(3), "axis")


def spoilt(column, value):
    frame = table(NOISY).astype(object)
    frame.loc[25, column] = value
    return frame


BAD_SURFACES = {
    "empty or NaN at lambda0 = 0.0625, lambda1 = 0.0833": spoilt("g00", np.nan),
    "g11 is infinite at": spoilt("g11", np.inf),
    "entry 26 of 'lambda0', an empty cell": spoilt("lambda0", np.nan),
    "'high', is not a finite number": table(NOISY).assign(g00="high"),
    "1 of the grid's 768 points are missing, first lambda0 = 0.0625": table(NOISY).drop(25),
    "is repeated": pd.concat([table(NOISY), table(NOISY)[:1]]),
    "name a second parameter lambda1": table(NOISY).rename(columns={"lambda1": "J"}),
    "lambda0 is unevenly spaced": table(NOISY).query("lambda0 != 0.5"),
    "needs lambda0, but the names in it are: 'h'": table(NOISY).rename(columns={"lambda0": "h"}),
    "needs g00, g11 or g": table(NOISY)[["lambda0", "lambda1"]],
    "needs g11, since the truth": table(NOISY).drop(columns="g11"),
    "mean the same": table(NOISY).assign(G00=1.5),
    "go in g00_mid": midpoint_table(*MIDPOINTS).set_axis(list(table(NOISY)), axis=1),
    "leave it empty at the last node": table(NOISY).rename(columns={"g00": "g00_mid"}),
    "looks transposed": arrays([g.T for g in NOISY]),
    "an index for each lambda": arrays([g.ravel() for g in NOISY]),
    "each node once, in order": arrays(NOISY, lambda0=np.roll(LAM0, 1)),
    "lambda0 from 0.046875 .* the truth's has 32 × 24": arrays(NOISY, lambda0=LAM0 + 1 / 64),
    "its grid has 16 × 24 nodes": arrays([g[::2] for g in NOISY], lambda0=LAM0[::2]),
    "Python objects": arrays(NOISY, g00=NOISY[0].astype(object)),
    "complex128": arrays(NOISY, g00=NOISY[0] + 0j),
    "the limit is 1,024 × 1,024": pd.DataFrame(dict.fromkeys(table(NOISY), range(1025))),
    "its budget is 1": "axis,slice,position\n0,5,0.4\n0,5,0.5\n",
    "outside the grid": "axis,slice,position\n0,5,17\n",
    "'24', is no slice": "axis,slice,position\n0,5,0.5\n0,24,0.5\n",
    "no axis of the truth": "axis,slice,position\n2,5,0.5\n",
    "needs axis, slice and position": "slice,position\n5,0.5\n",
    "needs position": "axis,slice,guess\n0,5,0.5\n",
    "an index or a coordinate": "axis,slice,position\n0,1,0.5\n",
}


@pytest.mark.parametrize("message", BAD_SURFACES)
def test_a_bad_prediction_is_refused_with_its_file_and_the_cause(write, message):
    path = write(BAD_SURFACES[message])
    with pytest.raises(InputError, match=message) as error:
        read_prediction(path, KEY)
    assert_names_only(error.value, path)


def test_a_square_array_that_fits_only_when_transposed_is_refused_unless_it_is_placed(write):
    x, y = np.meshgrid(LAM0, LAM0, indexing="ij")
    truth = 1 / (0.01 + (x - 0.2 - 0.3 * y) ** 2)
    key = true_peaks(truth, (LAM0, LAM0))
    read_prediction(write({"lambda0": LAM0, "lambda1": LAM0, "g": truth}), key)
    with pytest.raises(InputError, match="looks transposed"):
        read_prediction(write({"lambda0": LAM0, "lambda1": LAM0, "g": truth.T}), key)
    placed = read_prediction(write({"lambda0": x, "lambda1": y, "g": truth.T}), key)
    assert_array_equal(placed.content[0], truth.T)
    turned = read_truth(write({"lambda0": LAM0, "lambda1": LAM0, "g": truth.T}))
    right = write({"lambda0": x, "lambda1": y, "g": truth})
    with pytest.raises(InputError, match="or the truth looks transposed"):
        read_prediction(right, true_peaks(turned.content, turned.grid), turned)


@pytest.mark.parametrize(
    ("name", "shape", "read"),
    [("g00", (1025, 1024), read_truth), ("bits", (10**6, 1000), read_samples)],
)
def test_an_array_too_large_is_refused_from_its_header_alone(tmp_path, name, shape, read):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as zipped, zipped.open(f"{name}.npy", "w") as f:
        np.lib.format.write_array_header_1_0(f, header)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "a.npz")


def test_a_damaged_archive_is_refused(write):
    path = write(arrays(TRUTH))
    whole = path.read_bytes()
    for damaged in b"", whole[:-99], whole[:2000] + bytes(50) + whole[2050:]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"not a sound \.npz"):
            read_truth(path)


GUESSES = KEY.peaks.merge(KEY.slices).query("kind == 'inner'")
GUESSES = GUESSES[["axis", "slice", "fixed"]].assign(position=GUESSES.position + 0.01)


@pytest.mark.parametrize(
    "content",
    [
        GUESSES,
        GUESSES.drop(columns="fixed")[::-1],
        GUESSES.drop(columns="slice").round({"fixed": 3}),
        GUESSES.assign(slice=GUESSES.fixed).drop(columns="fixed"),
        GUESSES.drop(columns="fixed").rename(columns={"slice": "Slice index"}),
        dict(GUESSES),
        pd.concat([GUESSES.assign(strength=2), GUESSES.assign(strength=1, position=1)]),
    ],
)
def test_a_slice_may_be_given_by_index_or_by_coordinate(write, content):
    assert from_files(write(arrays(TRUTH)), write(content)) == pytest.approx(0.01)


def test_predictions_never_share_a_name():
    paths = ["a/x.csv", "a/x.csv", "b/a/x.csv", "x.csv", "Floor", "x.csv.csv", "x.csv (1).csv"]
    names = name_files(paths, taken=["Floor"])
    assert [path.as_posix() for path in names.values()] == paths
    assert "Floor" not in names
    assert list(name_files(["one/x.csv", "two/x.csv"])) == ["one/x.csv", "two/x.csv"]
    with pytest.raises(InputError, match="the limit is 12"):
        name_files(["x.csv"] * 13)


def measurements(spins):
    rng = np.random.default_rng(0)
    where = pd.DataFrame({"lambda0": np.arange(60) % 4 / 4, "lambda1": np.arange(60) % 3})
    bits = rng.integers(2, size=(60, spins))
    return where, bits, ["".join(map(str, row)) for row in bits]


SAMPLE_FORMS = {
    "strings": lambda where, bits, texts: where.assign(bits=texts),
    "zeros stripped": lambda where, bits, texts: where.assign(Bits=list(map(int, texts))),
    "lists": lambda where, bits, texts: where.assign(bitstring=list(map(str, bits.tolist()))),
    "columns": lambda where, bits, texts: where.join(pd.DataFrame(bits).add_prefix("s")).to_csv(),
    "columns sorted as text": lambda where, bits, texts: where.join(
        pd.DataFrame(bits).add_prefix("spin_").sort_index(axis=1)
    ),
    "numbered spins": lambda where, bits, texts: where.join(pd.DataFrame(2 * bits - 1)),
    "array": lambda where, bits, texts: dict(where, bits=bits.astype(bool)),
    "array of text": lambda where, bits, texts: dict(where, bits=texts),
    "array of bytes": lambda where, bits, texts: dict(where, bits=np.array(texts, "S")),
}


@pytest.mark.parametrize("spins", [3, 24])
@pytest.mark.parametrize("form", SAMPLE_FORMS)
def test_every_form_of_samples_gives_the_same_bits(write, form, spins):
    where, bits, texts = measurements(spins)
    parameters, read = read_samples(write(SAMPLE_FORMS[form](where, bits, texts))).content
    assert_array_equal(parameters, where)
    assert_array_equal(read == 1, bits)


def test_a_count_repeats_its_row(write):
    where, bits, texts = measurements(5)
    counts = np.arange(60) % 5
    _, read = read_samples(write(where.assign(bits=texts, count=counts))).content
    assert_array_equal(read, np.repeat(bits, counts, axis=0))


WHERE, BITS, TEXTS = measurements(18)
BAD_SAMPLES = {
    "as a spreadsheet leaves it": WHERE.assign(
        bits=[str(int(t))[:15].ljust(18, "0") for t in TEXTS]
    ),
    r"'1.01E\+11', is not a string of 0 and 1": WHERE.assign(bits=["1.01E+11", *TEXTS[1:]]),
    "entry 60 .* lacks the usual 18 bits": WHERE.assign(bits=[*TEXTS[1:], "101"]),
    "an empty cell": WHERE.assign(bits=[None, *TEXTS[1:]]),
    "'run2', '2', is no spin": WHERE.assign(s0=1, run2=range(60)),
    "needs bits, or a column for each spin": WHERE.assign(state=TEXTS),
    "is not a count": WHERE.assign(bits=TEXTS, count=0.5),
    "the limit is 5,000,000 samples": WHERE.assign(bits=TEXTS, count=10**9),
    "the limit is 262,144": dict(WHERE, bits=[t * 15_000 for t in TEXTS]),
    "or a second file of `settings`": pd.DataFrame({"bits": TEXTS}),
    "T and beta could each be a parameter": pd.DataFrame(
        {"T": WHERE.lambda1 + 1, "beta": 1 / (WHERE.lambda1 + 1), "bits": TEXTS}
    ),
    "at least 2 samples": WHERE.assign(bits=TEXTS)[:15],
    "Each sample needs its own lambda": dict(WHERE, bits=BITS[1:]),
}


@pytest.mark.parametrize("message", BAD_SAMPLES)
def test_bad_samples_are_refused_with_the_cause(write, message):
    path = write(BAD_SAMPLES[message])
    with pytest.raises(InputError, match=message) as error:
        read_samples(path)
    assert_names_only(error.value, path)


def test_samples_must_lie_on_the_truths_grid(write):
    with pytest.raises(InputError, match="but the truth's has 32 × 24 nodes"):
        read_samples(write(WHERE.assign(bits=TEXTS)), KEY.grid)


HEAT = np.repeat([1.5, 2.0, 2.2, 2.3, 3.0], 4)  # refined near the middle
CUBE = np.random.default_rng(0).choice([-1, 1], (len(HEAT), 3, 4))
LINES = CUBE.reshape(len(HEAT), -1)


def gzipped(path, text):
    path.write_bytes(gzip.compress(text.encode()))


SNAPSHOT_FILES = {
    "a.npy": lambda path: np.save(path, CUBE),
    "flat.NPY": lambda path: np.save(path.open("wb"), LINES > 0),
    "a.npz": lambda path: np.savez(path, Spins=CUBE),
    "a.dat": lambda path: np.savetxt(path, LINES),
    "a.dat.gz": lambda path: np.savetxt(path, LINES, "%d", "\t"),
    "commented.txt": lambda path: np.savetxt(path, LINES, "%+d", header="A run of 3 by 4"),
    "a.csv": lambda path: np.savetxt(path, LINES > 0, "%d", ";"),
    "titled.csv": lambda path: np.savetxt(path, LINES, "%d", ",", ",\n\n", "My run", comments=""),
    "european.csv": lambda path: pd.DataFrame(1.0 * LINES).to_csv(
        path, sep=";", decimal=",", header=False, index=False
    ),
    "strings.txt": lambda path: np.savetxt(path, LINES > 0, "%d", ""),
    "named.csv.gz": lambda path: gzipped(path, pd.DataFrame(LINES).add_prefix("s").to_csv()),
}
SETTINGS_FILES = {
    "t.dat": lambda path: np.savetxt(path, HEAT),
    "t.dat.gz": lambda path: np.savetxt(path, HEAT),
    "t.npy": lambda path: np.save(path, HEAT),
    "t.npz": lambda path: np.savez(path, kelvin=HEAT),
    "t.csv": lambda path: pd.DataFrame({"run": 7, "Temperature (K)": HEAT}).to_csv(path),
}


@pytest.mark.parametrize(
    ("snapshots", "settings"),
    [(name, "t.dat") for name in SNAPSHOT_FILES] + [("a.npy", name) for name in SETTINGS_FILES],
)
def test_snapshots_are_read_with_a_second_file_of_settings(tmp_path, snapshots, settings):
    SNAPSHOT_FILES[snapshots](tmp_path / snapshots)
    SETTINGS_FILES[settings](tmp_path / settings)
    found = read_samples(tmp_path / snapshots, settings=tmp_path / settings, shape=(3, 4))
    assert_allclose(found.content[0][:, 0], HEAT)
    assert_array_equal(found.content[1] == 1, CUBE == 1)


@pytest.mark.parametrize("columns", [(HEAT, LINES), (LINES, HEAT)])
def test_an_unnamed_column_that_cannot_be_a_spin_is_the_parameter(tmp_path, columns):
    np.savetxt(tmp_path / "a.dat", np.column_stack(columns), "%g")
    parameters, bits = read_samples(tmp_path / "a.dat").content
    assert_allclose(parameters[:, 0], HEAT)
    assert_array_equal(bits, LINES)


@pytest.mark.parametrize("name", ["T", "h", "Temperature", "β"])
def test_a_parameter_keeps_its_usual_name_and_a_cube_its_shape(write, name):
    found = read_samples(write({name: HEAT, "J": np.ones_like(HEAT), "configs": CUBE}))
    assert (found.parameter_names, found.content[1].shape) == ([name], CUBE.shape)
    assert_allclose(found.grid[0], np.unique(HEAT))


@pytest.mark.parametrize(
    ("heat", "shape", "file", "message"),
    [
        (HEAT[1:], None, "t.dat", "20 samples, and 19 values"),
        (HEAT, (4, 4), "a.npy", "does not fit samples of 12"),
    ],
)
def test_settings_or_a_shape_that_do_not_fit_are_refused(tmp_path, heat, shape, file, message):
    np.save(tmp_path / "a.npy", LINES)
    np.savetxt(tmp_path / "t.dat", heat)
    with pytest.raises(InputError, match=message) as error:
        read_samples(tmp_path / "a.npy", settings=tmp_path / "t.dat", shape=shape)
    assert_names_only(error.value, tmp_path / file)


@pytest.fixture
def open_at_clean_up(monkeypatch):
    """For each temporary folder, the files in it that were open as it was deleted."""
    seen = []
    clean_up = TemporaryDirectory.cleanup

    def look_and_clean_up(folder):
        paths = [Path(file.path) for file in psutil.Process().open_files()]
        seen.append([path.name for path in paths if path.parent.name == Path(folder.name).name])
        clean_up(folder)

    monkeypatch.setattr(TemporaryDirectory, "cleanup", look_and_clean_up)
    return seen


ROWS = "".join(f"{i},{i % 7}\n" for i in range(2000))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_truth, f"lambda0,g\n{ROWS}1,2,3,4\n{ROWS}", "line 2002 has 4 cells"),
        (read_truth, f'lambda0,g\n1,"2"x\n{ROWS}', "quotation marks on line 2"),
        (read_samples, f"lambda0,bits\n{ROWS}1,2,3,4\n{ROWS}", "line 2002 has 4 cells"),
        (read_samples, "0 1 1 0\n0 1 x 1\n" * 2000, "cannot be read as an array"),
    ],
    ids=["ragged truth", "quotation marks", "ragged samples", "spins"],
)
def test_a_refused_gz_file_is_named_and_its_copy_closed_before_it_is_deleted(
    tmp_path, open_at_clean_up, read, text, message
):
    path = tmp_path / "a.csv.gz"
    gzipped(path, text)
    with pytest.raises(InputError, match=message) as error:
        read(path)
    assert open_at_clean_up[-1] == []  # or Windows would refuse, and hide the message
    assert_names_only(error.value, path)
    assert str(error.value).count("a.csv") == 1


def test_the_copy_of_a_sound_gz_file_is_closed_before_it_is_deleted(tmp_path, open_at_clean_up):
    gzipped(tmp_path / "a.csv.gz", f"lambda0,g\n{ROWS}")
    read_truth(tmp_path / "a.csv.gz")
    assert open_at_clean_up == [[]]


def test_a_damaged_gz_file_is_refused(tmp_path):
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(ROWS.encode())[:-20])
    with pytest.raises(InputError, match=r"not a sound \.gz") as error:
        read_samples(path)
    assert_names_only(error.value, path)
