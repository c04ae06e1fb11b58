"""Controls that find out, from a table itself, whether its rows are independent cases.

A test row with a relative among the training rows makes a score too good. Each control compares
the table with a copy of itself in which one kind of relation has been destroyed.

- `copies`: are more rows repeated than chance explains?
- `order`: are neighbouring rows alike, as windows of one recording are?
- `oversampling`: were some rows made from others, as by SMOTE?
- `clumps`: do rows come in tight clumps, though nothing says which belong together?
"""

from triptych.pnn.controls.clumps import has_clumps
from triptych.pnn.controls.copies import Copies, find_copies
from triptych.pnn.controls.order import BlockFolds, Order, find_order
from triptych.pnn.controls.oversampling import find_oversampled

__all__ = [
    "BlockFolds",
    "Copies",
    "Order",
    "find_copies",
    "find_order",
    "find_oversampled",
    "has_clumps",
]
