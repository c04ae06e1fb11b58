"""Masks of pixels, and three operations on them that scipy does many times more slowly."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def eroded(mask: Mask, reach: int = 1) -> Mask:
    """Return the pixels with none unset within `reach`. The picture's rim wears nothing away."""
    for _ in range(reach):
        padded = np.pad(mask, 1, mode="edge")
        tall = padded[:-2] & padded[1:-1] & padded[2:]
        mask = tall[:, :-2] & tall[:, 1:-1] & tall[:, 2:]
    return mask


def dilated(mask: Mask, reach: int = 1) -> Mask:
    """Return the pixels with any set within `reach`."""
    return ~eroded(~mask, reach)


def opened(mask: Mask, reach: int = 1) -> Mask:
    """Return a mask without the parts that are up to twice `reach` thick."""
    return dilated(eroded(mask, reach), reach)
