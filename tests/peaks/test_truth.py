import numpy as np
import pytest

from triptych import InputError
from triptych.peaks import peak_rmse, true_peaks

X = np.arange(64) / 64
A, B = np.meshgrid(X, X, indexing="ij")


def ridge(offset, width=0.04):
    return np.exp(-(((A - offset - 0.11 * B) / width) ** 2))


def labels(slices, **options):
    """Return (slice, position, kind) for slices given as {node: height} on nodes 0 … 63."""
    truth = np.array([[heights.get(i, 0.0) for i in range(64)] for heights in slices])
    key = true_peaks((None, truth), (range(len(slices)), range(64)), prominence=2, **options)
    return list(key.peaks[["slice", "position", "kind"]].itertuples(index=False, name=None))


def test_thresholds_include_their_own_value_and_margins_exclude_theirs():
    found = labels([{6: 9, 20: 2, 30: 1.99, 40: 1, 50: 0.99, 56: 9}], pad_slices=False)
    assert [(x, kind) for _, x, kind in found] == [
        (6, "near end"),
        (20, "inner"),
        (30, "weak"),
        (40, "weak"),
        (56, "inner"),
    ]


def test_a_peak_near_an_end_is_inferred_on_neighbours_that_lack_one_and_goes_no_further():
    assert labels([{3: 9}, {}, {}, {}, {60: 9}, {57: 9}, {}, {4: 9}]) == [
        (0, 3, "near end"),
        (1, 0, "inferred"),
        (3, 63, "inferred"),
        (4, 60, "near end"),
        (5, 57, "near end"),
        (7, 4, "near end"),
    ]


def test_padding_lets_an_end_sample_be_a_peak():
    assert labels([{0: 9}]) == [(0, 0, "near end")]
    assert labels([{0: 9}], pad_slices=False) == []


@pytest.mark.parametrize(("last", "centre"), [(21, 20), (22, 21), (23, 21), (24, 22)])
def test_a_true_plateau_peaks_at_its_central_sample_or_the_first_of_two(last, centre):
    assert labels([dict.fromkeys(range(20, last + 1), 9)]) == [(0, centre, "inner")]


@pytest.mark.parametrize("truth", [np.full(A.shape, 0.1), A + B], ids=["flat", "ramp"])
def test_a_truth_with_no_inner_peak_is_an_error(truth):
    with pytest.raises(InputError, match="no inner peak"):
        peak_rmse(truth, truth, (X, X))


@pytest.mark.parametrize(
    ("name", "value"),
    [("prominence", value) for value in (0, -1, np.nan, np.inf, "1")]
    + [("margin", value) for value in (-0.1, 0.5, 6, np.nan, None)]
    + [("inference_margin", value) for value in (-0.1, 0.2)],
)
def test_bad_settings_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name} "):
        true_peaks(ridge(0.4), (X, X), **{name: value})
