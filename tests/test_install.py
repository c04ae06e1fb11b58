"""Installing from a git address. The manual's commands and the site's tests run from a wheel."""

import pytest

from triptych import ROOT


def test_a_git_address_installs_the_whole_book(command, install, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    book, variables = install(f"triptych @ git+{ROOT.as_uri()}")
    assert "pnn/yours" in command("triptych", "list", cwd=tmp_path, **variables)
    installed = {path.name for path in book.iterdir()}
    assert {"_config.yml", "CITATION.cff", "benchmarks", "book", "data"} <= installed
