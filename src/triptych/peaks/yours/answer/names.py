"""Give a figure's axes the reader's own names."""

import re

from matplotlib.figure import Figure
from matplotlib.text import Text

from triptych.peaks import plots
from triptych.peaks.yours.read import Inputs
from triptych.report import figure_text


def with_readers_names(figure: Figure, inputs: Inputs) -> Figure:
    """Return a figure in which λ₀ and λ₁ have the names that the reader gave them."""
    renamed = dict(zip(plots.NAMES, map(figure_text, inputs.parameter_names), strict=False))
    if renamed:
        pattern = re.compile("|".join(renamed))
        for text in figure.findobj(Text):
            text.set_text(pattern.sub(lambda match: renamed[match[0]], text.get_text()))
    return figure
