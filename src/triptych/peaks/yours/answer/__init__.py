"""Step 3: put the results into sentences, tables, figures and files.

Each function shows nothing if the run has no such result, and a report then leaves out its section.
"""

from triptych.peaks.yours.answer.files import save_benchmark
from triptych.peaks.yours.answer.scan_sections import show_features, show_scan, show_sizes
from triptych.peaks.yours.answer.sections import (
    show_diagram,
    show_errors,
    show_inputs,
    show_scores,
    show_sensitivity,
    show_true_peaks,
)
from triptych.peaks.yours.answer.summary import state_answer, state_limits

__all__ = [
    "save_benchmark",
    "show_diagram",
    "show_errors",
    "show_features",
    "show_inputs",
    "show_scan",
    "show_scores",
    "show_sensitivity",
    "show_sizes",
    "show_true_peaks",
    "state_answer",
    "state_limits",
]
