import io

import numpy as np
import pytest

from triptych.peaks import score, true_peaks
from triptych.peaks.plots import plot_error_histograms, plot_error_map, plot_positions
from triptych.report import figure_text

NODES = np.arange(20.0)
RIDGE = np.exp(-((NODES - 8) ** 2))


def missed_by(key, distance):
    return score(key, lambda axis, index, budget: [8 + distance])


@pytest.mark.parametrize("plot", [plot_error_histograms, plot_error_map, plot_positions])
@pytest.mark.parametrize("n_methods", [1, 5])
def test_a_scan_is_drawn_with_a_panel_for_each_method_under_any_name(plot, n_methods):
    key = true_peaks(RIDGE, NODES)
    scores = {rf"$\no{i}$": missed_by(key, i) for i in range(n_methods)}
    figure = plot(scores)
    figure.savefig(io.BytesIO(), dpi=30)
    assert [ax.get_title() for ax in figure.axes[:n_methods]] == list(map(figure_text, scores))


def test_the_diagnostics_pool_trials_and_put_peaks_where_they_are():
    key = true_peaks((None, np.tile(RIDGE, (3, 1))), ([1, 2, 3], NODES))
    scores = {"Mine": [missed_by(key, 1), missed_by(key, -3)]}
    [points] = plot_error_map(scores).axes[0].collections
    assert sorted(points.get_offsets().tolist()) == [[1, 8], [2, 8], [3, 8]]
    guesses = plot_positions(scores).axes[0].lines[0]
    assert guesses.get_xydata().tolist() == [[8, 9]] * 3 + [[8, 5]] * 3
    bars = plot_error_histograms(scores).axes[0].patches
    assert [bar.get_height() for bar in bars] == pytest.approx([0.5, 0, 0.5, 0])
