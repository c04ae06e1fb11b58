import numpy as np
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from triptych.pnn import Dataset, PNNClassifier, load_dataset
from triptych.pnn.evaluation import fold_error, held_out_error, margin


def test_held_out_error_is_that_of_a_pipeline_fitted_to_the_training_rows():
    train, test = load_dataset("breast-cancer").splits(1, seed=0)[0]
    for sigma in (0.05, 1, 5):
        model = make_pipeline(StandardScaler(), PNNClassifier(sigma)).fit(train.X, train.y)
        expected = 1 - model.score(test.X, test.y)
        assert held_out_error(train, test)([sigma]) == pytest.approx([expected])


def test_copies_of_rows_do_not_make_noise_look_learnable():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = rng.choice(["a", "b"], 200)
    copied = Dataset(np.tile(X, (3, 1)), np.tile(y, 3), ("u", "v", "w"), "noise")
    assert fold_error(copied, seed=0)([0.01])[0] > 0.4


def test_margin_widens_students_interval_by_the_overlap():
    differences = np.random.default_rng(0).normal(size=10)
    low, high = stats.ttest_1samp(differences, 0).confidence_interval()
    assert margin(differences) == pytest.approx((high - low) / 2 * np.sqrt(1 + 10 * 3 / 7))


def test_margin_covers_a_true_difference_of_zero_over_overlapping_splits():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(300, 100))  # each row's advantage for one of two equal methods
    trials = [[rng.permutation(table)[:30].mean() for _ in range(10)] for table in tables]
    assert np.mean([abs(np.mean(trial)) <= margin(trial) for trial in trials]) > 0.92
