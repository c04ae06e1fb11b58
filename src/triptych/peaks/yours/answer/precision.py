"""How many digits of a result are printed, and how many must recur."""

import math

from triptych.peaks.yours.read import Inputs

#: The tolerance of a method's score. On another processor, training may move a few guesses by half
#: a step.
DRIFT = 0.001

#: The tolerance of a result that involves no training.
ROUND_OFF = 1e-6


def position_format(inputs: Inputs) -> str:
    """Return the format that prints a position or a distance to about a hundredth of a step."""
    decimals = max(0, 2 - math.floor(math.log10(inputs.step)))
    return f".{decimals}f"


def interval_format(low: float, high: float) -> str:
    """Return the format that shows one digit of an interval's half-width, or two if it is 1 or 2.

    >>> interval_format(2.26, 2.31), interval_format(2.2, 2.4), interval_format(100, 900)
    ('.3f', '.2f', '.0f')
    """
    half_width = max((high - low) / 2, 1e-12)
    return f".{max(0, -math.floor(math.log10(half_width / 3)))}f"
