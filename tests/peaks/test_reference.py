"""The outputs of the metric's authors' code on 17 cases, and where we depart from them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from triptych import InputError
from triptych.peaks import (
    Accuracy,
    accuracy_envelope,
    blind_score,
    floor_score,
    peak_rmse,
    smooth_curves,
    true_peaks,
)

PLATEAUS = 7
NO_PEAKS = 8
W = 15
BENCHMARK = 16


@pytest.fixture
def load(shared):
    return lambda number: dict(np.load(shared / f"reference/peakrmse/case_{number:02}.npz"))


def arguments(case):
    lam0 = case["lam0"]
    span = len(lam0) * (lam0[1] - lam0[0])
    return {
        "truth": (case["gt_g00"], case.get("gt_g11")),
        "grid": (lam0, case["lam1"]),
        "prominence": float(case["C"]),
        "margin": case["margin2"] / span,
        "inference_margin": case["margin1"] / span,
    }


def run(case, method):
    if method == "given":
        prediction = {"axis": 0, "slice": case["out_a0_slice"], "position": case["guess0"]}
    elif method.startswith("w"):
        prediction = Accuracy((case["w_acc0"], None))
    else:
        prediction = (case["pred_g00"], case.get("pred_g11"))
    return peak_rmse(prediction=prediction, smooth="smooth" in method, **arguments(case))


def outputs(case, methods):
    """Return our value for each of the case's output keys."""
    key = true_peaks(**arguments(case))
    ours = {}
    for a in case["axes"]:
        peaks = key.peaks[key.peaks["axis"] == a]
        parts = {
            "xrange": key.grid[a][[0, -1]],
            "slice": peaks["slice"],
            "x": peaks["position"],
            "inner": peaks["kind"] == "inner",
            "single": key.budget(a)[peaks["slice"]] == 1,
            "n": key.budget(a),
        }
        if "smooth" in case["methods"]:
            parts["smooth_x"] = smooth_curves(key.grid[a])
            parts["smooth_y0"] = smooth_curves(case[f"pred_g{a}{a}"].take(0, axis=1 - a))
        if "wsmooth" in case["methods"]:
            parts["wsmooth_y0"] = accuracy_envelope(case["w_acc0"][:, 0])
        for method in methods:
            result = run(case, method)
            parts[f"{method}_guess"] = result.guesses["position"][result.guesses["axis"] == a]
            parts[f"{method}_rmse"] = result.along(a)
            parts[f"{method}_rmse_single"] = result.single(a)
            ours[f"out_{method}_rmse"] = result.value
        ours |= {f"out_a{a}_{name}": value for name, value in parts.items()}
    return {name: np.array(value, dtype=float) for name, value in ours.items()}


def differing(case, ours):
    """Return the output keys that we lack or do not match."""
    return {
        name.removeprefix("out_")
        for name, theirs in case.items()
        if name.startswith("out_")
        and not (
            name in ours
            and ours[name].shape == theirs.shape
            and np.allclose(ours[name], theirs, rtol=0, atol=1e-9, equal_nan=True)
        )
    }


@pytest.mark.parametrize("number", sorted(set(range(1, 18)) - {PLATEAUS, NO_PEAKS, W}))
def test_every_output_matches(load, number):
    case = load(number)
    assert differing(case, outputs(case, case["methods"])) == set()


def test_a_predicted_plateau_peaks_at_its_centre(load):
    case = load(PLATEAUS)
    ours = outputs(case, ["raw"])
    moved = {"a0_raw_guess", "a0_raw_rmse", "a0_raw_rmse_single", "raw_rmse"}
    assert differing(case, ours) == moved
    guess = np.array([case["lam0"][curve == curve.max()].mean() for curve in case["pred_g00"].T])
    assert_allclose(ours["out_a0_raw_guess"], guess)
    for name in ("out_a0_raw_rmse", "out_a0_raw_rmse_single", "out_raw_rmse"):
        assert_allclose(ours[name], np.sqrt(np.mean((case["out_a0_x"] - guess) ** 2)))


def test_a_truth_without_peaks_is_an_error_where_the_authors_give_nan(load):
    case = load(NO_PEAKS)
    unmatched = differing(case, outputs(case, []))
    assert all(np.isnan(case[f"out_{name}"]).all() for name in unmatched)
    for method in case["methods"]:
        with pytest.raises(InputError, match="no inner peak"):
            run(case, method)


def test_the_envelope_differs_only_by_not_rising_above_one_at_the_ends(load):
    case = load(W)
    ours = outputs(case, case["methods"])
    assert differing(case, ours) == {"a0_wsmooth_y0"}
    envelope = ours["out_a0_wsmooth_y0"]
    theirs = case["out_a0_wsmooth_y0"]
    assert_allclose(envelope[2:-2], theirs[2:-2], rtol=0, atol=1e-9)
    assert_array_equal(envelope[[0, -1]], 1)
    assert (theirs[[0, -1]] > 1).all()


def test_the_default_prominence_keeps_the_benchmarks_boundaries(load):
    case = load(BENCHMARK)
    key = true_peaks(**arguments(case) | {"prominence": None})
    inner = key.peaks[key.peaks["kind"] == "inner"]
    theirs = [case[f"out_a{a}_x"][case[f"out_a{a}_inner"]] for a in (0, 1)]
    assert_allclose(inner["position"], np.concatenate(theirs))


def test_the_benchmarks_noisy_prediction_lies_between_floor_and_blind_guess(load):
    result = run(load(BENCHMARK), "smooth")
    assert 0 < floor_score(result.key).value < result.value < blind_score(result.key).value
