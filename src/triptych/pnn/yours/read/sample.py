"""The invented table on which the chapter runs when it is given none."""

import numpy as np
import pandas as pd

# These have an entry for each variety.
_VARIETIES = np.array(["Braeburn", "Cox", "Russet"])
_SHARES = [0.45, 0.35, 0.2]
_USUAL_SKINS = np.array(["red", "striped", "brown"])
_MEANS = np.array([[170, 7.6, 12.4], [135, 6.6, 13.4], [150, 7.8, 15.0]])

_DEVIATIONS = [18, 0.6, 0.9]  # of weight, firmness and sugar, which are the columns of _MEANS


def apples(seed: int, n_rows: int = 300) -> pd.DataFrame:
    """Return three varieties that overlap, recorded as untidily as real ones."""
    rng = np.random.default_rng(seed)

    def with_gaps(cells: np.ndarray, share: float) -> pd.Series:
        return pd.Series(cells).mask(rng.random(n_rows) < share)

    variety = rng.choice(3, n_rows, p=_SHARES)
    weight, firmness, sugar = rng.normal(_MEANS[variety], _DEVIATIONS).round(1).T
    has_usual_skin = rng.random(n_rows) < 0.6
    skin = np.where(has_usual_skin, variety, rng.integers(3, size=n_rows))
    return pd.DataFrame(
        {
            "id": np.arange(1, n_rows + 1),
            "picked": [f"2024-09-{day:02}" for day in rng.integers(1, 31, n_rows)],
            "weight": weight,
            "firmness": firmness,
            "sugar": with_gaps(sugar, 0.08),
            "skin": with_gaps(_USUAL_SKINS[skin], 0.05),
            "variety": with_gaps(_VARIETIES[variety], 0.02),
        }
    )
