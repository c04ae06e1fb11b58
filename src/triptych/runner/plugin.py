"""A pytest plug-in that makes `pytest --nbval` lint chapters and compare claims within tolerance.

pytest loads it wherever Triptych is installed, so it imports the checks only under `--nbval`.
"""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("nbval", default=False):
        from triptych.runner.nbval_patches import patch_nbval

        config.add_cleanup(patch_nbval().undo)
