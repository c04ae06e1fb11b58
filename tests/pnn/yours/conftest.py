import pytest

from triptych.pnn.yours.analyse import rivals


@pytest.fixture
def small_forest(monkeypatch):
    """Grow few trees. The full forest would take most of the time of a test that ignores it."""
    monkeypatch.setattr(rivals, "TREES", 5)
