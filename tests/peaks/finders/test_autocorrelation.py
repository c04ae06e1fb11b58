import numpy as np
import pytest
from scipy.signal import lfilter

from triptych.peaks.finders.autocorrelation import inefficiency


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_inefficiency_of_an_autoregression_is_its_known_one(memory):
    runs = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(20, 1000, 1)), axis=1)
    assert inefficiency(list(runs)) == pytest.approx((1 + memory) / (1 - memory), rel=0.15)
