import hashlib

import pytest

from triptych.shreds.images.codebook import Codebook


@pytest.fixture(scope="module")
def learnt_codebooks():
    return {}


@pytest.fixture
def learn_once(learnt_codebooks, monkeypatch):
    """Share codebooks among the tests that solve the same pieces under different corrections.

    Learning them is most of the work, and depends on nothing but the arguments.
    """
    learn = Codebook.learn

    def remembered(ink, shape, rng, **options):
        digest = hashlib.sha256(ink.tobytes()).digest()
        key = repr((digest, ink.shape, shape, rng.bit_generator.state, options))
        if key not in learnt_codebooks:
            learnt_codebooks[key] = learn(ink, shape, rng, **options)
        return learnt_codebooks[key]

    monkeypatch.setattr(Codebook, "learn", remembered)
