"""What reading gives: one file's content, and all the checked input of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triptych.peaks import TruePeaks, true_peaks
from triptych.peaks.finders import Measurements
from triptych.peaks.grid import Floats, Grid


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading:
    """What one file holds, and what was not read as data."""

    #: What a report calls it. It never holds a folder, since the report may be passed on.
    name: str
    #: Surfaces, accuracies or guesses, as `score` takes them; or `(parameters, bits)`.
    content: Any
    grid: Grid
    #: The form of the content, in words.
    form: str
    #: The file's own names for the parameters, such as T, if it has any.
    parameter_names: Sequence[str] = ()
    unused_columns: Sequence[str] = ()
    #: The line of each title or note, and the reason for leaving it out.
    left_out: Sequence[tuple[int, str]] = ()
    #: Square arrays may be, with nothing to show it.
    may_be_transposed: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples(Reading):
    """Snapshots or observables. Their `content` is as the file had it, and `data` is checked."""

    data: Measurements
    #: Why the order in which they were made is unknown, if it is.
    unordered_because: str = ""
    #: The other files that were read with them, by role.
    companions: Mapping[str, Reading] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The options of `true_peaks` that say which peaks count."""

    prominence: float | None
    margin: float
    inference_margin: float | None

    def find_peaks(self, surfaces: Any, grid: Grid, *, is_estimate: bool = False) -> TruePeaks:
        return true_peaks(
            surfaces,
            grid,
            prominence=self.prominence,
            margin=self.margin,
            inference_margin=self.inference_margin,
            is_estimate=is_estimate,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Benchmark:
    """The book's frustrated Ising model: its exact truth, and simulated samples."""

    truth: Reading
    samples: Samples


@dataclass(frozen=True, eq=False, kw_only=True)
class ExampleScan:
    """Snapshots of the classical Ising model, and where its exact Fisher information peaks."""

    temperatures: Floats
    spins: NDArray[Any]
    exact_peak: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Inputs:
    """The checked input of a run. It has a truth, or samples, or both, all on one `grid`."""

    grid: Grid
    truth: Reading | None
    #: The truth's peaks under the `rules`, against which the predictions were checked.
    true_peaks: TruePeaks | None
    predictions: Sequence[Reading]
    samples: Samples | None
    #: One model at several sizes, from the smallest. The largest is also the `samples`.
    sizes: Sequence[Samples]
    #: The sides of a periodic lattice whose symmetries the samples are said to have.
    lattice: tuple[int, ...] | None

    #: The methods to run on the samples, and those left out because they need a truth.
    methods: Sequence[str]
    skipped_methods: Sequence[str]
    #: Whether the reader named the methods, and so expects to hear of each.
    has_named_methods: bool

    rules: Rules
    smooth: bool
    seed: int
    #: What the reader calls the parameters, in place of their names in the files.
    labels: Sequence[str]

    #: The book's second example, which only a run with no files has.
    example_scan: ExampleScan | None
    benchmark_to_save: Benchmark | None

    @property
    def is_example(self) -> bool:
        return self.example_scan is not None

    @property
    def step(self) -> float:
        """The smallest distance between neighbouring nodes."""
        return float(min(np.diff(nodes).min() for nodes in self.grid if len(nodes) > 1))

    @property
    def all_samples(self) -> Sequence[Samples]:
        return self.sizes or ([self.samples] if self.samples else [])

    @property
    def parameter_names(self) -> Sequence[str]:
        """What to call each parameter, if the reader or their files have names for them."""
        named = (file.parameter_names for file in self.readings.values() if file.parameter_names)
        return self.labels or next(named, ())

    @property
    def readings(self) -> dict[str, Reading]:
        """Everything that was read, by its role."""
        roles = {
            "Truth": self.truth,
            **{f"Prediction {n}": reading for n, reading in enumerate(self.predictions, 1)},
        }
        for n, samples in enumerate(self.sizes, 1):
            roles[f"Size {n}"] = samples
            roles |= {f"{role}, size {n}": file for role, file in samples.companions.items()}
        if self.samples and not self.sizes:
            roles |= {"Samples": self.samples, **self.samples.companions}
        return {role: reading for role, reading in roles.items() if reading}
