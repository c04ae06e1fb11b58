"""What a chapter takes, shows and saves: parameter ranges, claims, figures and output files.

matplotlib, pandas and IPython are imported late here, so that the command line starts quickly.
"""

from annotated_types import Interval

from triptych.report.claims import (
    Claim,
    compare,
    compare_paired,
    counted,
    escape,
    listed,
    mean_and_range,
    rank_paired,
    within,
)
from triptych.report.outputs import progress
from triptych.report.show import save, show_figure, show_slider, state, state_table
from triptych.report.style import figure_text, panels, use_style

__all__ = [
    "Claim",
    "between",
    "compare",
    "compare_paired",
    "counted",
    "escape",
    "figure_text",
    "listed",
    "mean_and_range",
    "panels",
    "progress",
    "rank_paired",
    "save",
    "show_figure",
    "show_slider",
    "state",
    "state_table",
    "use_style",
    "within",
]


def between(low: float, high: float) -> Interval:
    """Return a parameter's allowed range, ends included: `Annotated[float, between(0, 1)]`."""
    return Interval(ge=low, le=high)
