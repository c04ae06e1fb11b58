import numpy as np
import pandas as pd
import pytest

from triptych import InputError
from triptych.peaks import peak_rmse
from triptych.peaks.grid import place

LAM0 = np.arange(16) / 16
LAM1 = np.arange(12) / 12
TRUTH = 1 / (0.01 + (LAM0[:, None] - 0.21 - 0.53 * LAM1) ** 2)
PREDICTION = np.roll(TRUTH, 1, axis=0)
GOOD = {"truth": (TRUTH, TRUTH), "prediction": (PREDICTION, PREDICTION), "grid": (LAM0, LAM1)}


@pytest.mark.parametrize(
    "change",
    [
        {"truth": TRUTH, "prediction": PREDICTION},
        {"truth": TRUTH.tolist(), "grid": [list(LAM0), tuple(LAM1)]},
        {"truth": np.stack([TRUTH, TRUTH])},
        {"truth": TRUTH.astype(np.float32)},
        {"prediction": pd.DataFrame(PREDICTION).to_numpy(dtype=object)},
        {"grid": (pd.Series(LAM0), LAM1.round(4))},
    ],
)
def test_every_form_of_the_same_input_gives_the_same_score(change):
    assert peak_rmse(**GOOD | change).value == pytest.approx(peak_rmse(**GOOD).value, rel=1e-4)


def test_a_scan_is_a_diagram_with_one_slice():
    truth = TRUTH[:, 5]
    prediction = PREDICTION[:, 5]
    diagram = peak_rmse((truth[:, None], None), (prediction[:, None], None), (LAM0, [0]))
    assert peak_rmse(truth, prediction, LAM0).value == diagram.value > 0
    assert peak_rmse((truth,), (prediction,), (LAM0,)).value == diagram.value


def test_the_result_does_not_share_memory_with_the_input():
    assert not np.shares_memory(peak_rmse(**GOOD).key.surfaces[1].curves, TRUTH)


def spoilt(value):
    array = TRUTH.copy()
    array[3, 4] = value
    return array


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": (TRUTH, spoilt(np.nan))}, r"truth for axis 1 holds NaN .* \[3, 4\]"),
        ({"prediction": spoilt(-np.inf)}, r"prediction for axis 0 holds infinity .* \[3, 4\]"),
        ({"truth": np.ma.masked_equal(spoilt(-1), -1)}, "a missing value"),
        ({"truth": TRUTH + 0j}, "not an array of real numbers"),
        ({"truth": [[1, 2], [3]]}, "not an array of real numbers"),
        ({"truth": "truth.npz"}, "not an array of real numbers"),
        ({"truth": TRUTH.T}, r"shape \(12, 16\).* \(16, 12\) on its nodes or \(15, 12\)"),
        ({"truth": TRUTH[1:]}, r"truth for axis 1 has shape \(15, 12\)"),
        ({"truth": (TRUTH,) * 3}, "one for each of 2 grid axes"),
        ({"truth": None}, "truth must be one array"),
        ({"truth": (None, None)}, "truth must be one array"),
        ({"prediction": (PREDICTION, None)}, "prediction for it is None"),
        ({"grid": (LAM0, LAM1**2)}, "axis 1 is unevenly spaced"),
        ({"grid": (LAM0[::-1], LAM1)}, "axis 0 must increase"),
        ({"grid": (LAM0, LAM1 * np.nan)}, "axis 1 holds NaN"),
        ({"grid": (LAM0, [])}, "flat list of nodes"),
        ({"grid": np.meshgrid(LAM0, LAM1)}, "flat list of nodes"),
        ({"grid": (LAM0, LAM1, LAM1)}, "3 axes"),
        ({"truth": TRUTH[:, :2], "grid": (LAM0, LAM1[:2])}, "Axis 1 needs at least 3 nodes"),
    ],
)
def test_bad_arrays_are_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        peak_rmse(**GOOD | change)


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_and_rounded_coordinates_return_to_the_nodes_that_made_them(seed):
    rng = np.random.default_rng(seed)
    index = rng.permutation(np.repeat(np.arange(rng.integers(1, 200)), 3))
    exact = rng.uniform(-50, 50) + rng.uniform(0.005, 5) * index
    [nodes], [found] = place([exact.round(3)])
    assert found.tolist() == index.tolist()
    assert nodes[found] == pytest.approx(exact, abs=0.000501)
