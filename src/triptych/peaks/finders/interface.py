"""What all finders share: how they are called, what they return, and how they reduce noise.

To add a finder, write a function of `(data, seed)` under `@finder()`, and list it in `__init__`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter

from triptych.peaks.finders.measurements import Measurements, read_measurements
from triptych.peaks.grid import Floats, Grid, even_nodes

# Like each finder's own hyperparameters, these were chosen on the "j1-j2" and "h-j" Ising models.

#: Every finder smooths with a Gaussian whose standard deviation is this many nodes.
SMOOTHING = 0.75

#: Every network is averaged over this many fits.
FITS = 5

Result = TypeVar("Result", covariant=True)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A finder's answer: `peak_rmse(truth, estimate.prediction, estimate.grid)` scores it.

    Attributes
    ----------
    grid
        The nodes of each axis, as read from the parameters.
    prediction
        Surfaces, `Accuracy` curves, a table or a function, according to the finder.
    """

    grid: Grid
    prediction: Any


class Finder(Protocol[Result]):
    """The type of what `finder` makes. The package's docstring describes the arguments."""

    def __call__(
        self,
        parameters: ArrayLike | Measurements,
        samples: ArrayLike | None = None,
        *,
        symmetries: ArrayLike | None = None,
        seed: int = 0,
    ) -> Result: ...


def finder(
    *, needs_even_grid: bool = True
) -> Callable[[Callable[[Measurements, int], Result]], Finder[Result]]:
    """Turn a function of checked `Measurements` and a seed into one that takes a user's arrays.

    PeakRMSE can score a prediction only on evenly spaced nodes, so by default others are refused.
    """

    def decorate(method: Callable[[Measurements, int], Result]) -> Finder[Result]:
        def find(
            parameters: ArrayLike | Measurements,
            samples: ArrayLike | None = None,
            *,
            symmetries: ArrayLike | None = None,
            seed: int = 0,
        ) -> Result:
            data = read_measurements(parameters, samples, symmetries)
            if needs_even_grid:
                # Only a scan can be uneven: a grid of two parameters was checked as it was read.
                even_nodes(data.grid[0], "parameter lambda0")
            return method(data, seed)

        # `functools.wraps` would make `help` and the API reference show the method's arguments.
        for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(find, attribute, getattr(method, attribute))
        find.__annotations__["return"] = method.__annotations__.get("return", Any)
        return find

    return decorate


def smoothed(values: NDArray[np.floating], grid: Grid, width: float = SMOOTHING) -> Floats:
    """Return values under a Gaussian along their first axes, which are the grid's."""
    return gaussian_filter(values.astype(float), width, mode="nearest", axes=range(len(grid)))
