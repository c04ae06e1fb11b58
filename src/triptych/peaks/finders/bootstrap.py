"""The block bootstrap, which measures the noise of runs whose samples are correlated."""

import numpy as np

from triptych.peaks.grid import Floats

#: Each run is cut into this many stretches of time.
BLOCKS = 10
REPLICATES = 400

#: With correlations that decay exponentially, the blocks of a run that is worth n independent
#: samples are worth 1 / (1 / BLOCKS + SPILL / n) independent blocks, to within 5% for n above 2.
SPILL = 0.7


def draw_block_weights(n_independent: Floats, rng: np.random.Generator) -> Floats:
    """Return random weights of mean 1 for every run's blocks, shaped (replicates, blocks).

    This is the Bayesian bootstrap. The weights vary by as much as gives a run's mean its right
    variance, and so by more where the run is too slow for its blocks to be independent.
    """
    n_blocks = 1 / (1 / BLOCKS + SPILL / n_independent)
    concentrations = (n_blocks - 2).clip(0.5) / BLOCKS
    runs = [rng.dirichlet(np.full(BLOCKS, each), REPLICATES) for each in concentrations]
    return BLOCKS * np.hstack(runs) + 1e-9  # so that no run or bin is left empty


def centred_in_runs(by_block: Floats) -> Floats:
    """Return blocks' sums less their run's mean, scaled so that squares add up to a variance."""
    runs = by_block.reshape(-1, BLOCKS, by_block.shape[1])
    centred = runs - runs.mean(axis=1, keepdims=True)
    return centred.reshape(by_block.shape) * (BLOCKS / (BLOCKS - 1)) ** 0.5
