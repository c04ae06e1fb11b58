"""Part II: the probabilistic neural network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from triptych.pnn.classifier import PNNClassifier
    from triptych.pnn.datasets import Dataset, load_dataset
    from triptych.pnn.objective import CrossValidatedError
    from triptych.pnn.searches import SEARCHES, Tuning, tune
    from triptych.pnn.tuned import TunedPNNClassifier

__all__ = [
    "SEARCHES",
    "CrossValidatedError",
    "Dataset",
    "PNNClassifier",
    "TunedPNNClassifier",
    "Tuning",
    "load_dataset",
    "tune",
]

_MODULES = {
    "SEARCHES": "searches",
    "CrossValidatedError": "objective",
    "Dataset": "datasets",
    "PNNClassifier": "classifier",
    "TunedPNNClassifier": "tuned",
    "Tuning": "searches",
    "load_dataset": "datasets",
    "tune": "searches",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    """Import on first use, so that nothing waits for scikit-learn or numba without need."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_MODULES[name]}")
    return getattr(module, name)
