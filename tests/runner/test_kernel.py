"""How a chapter's kernel is reached."""

import sys
import tempfile

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from triptych.runner.execute import execute

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="TCP only")]


def transport():
    source = "import ipykernel; print(ipykernel.get_connection_info(unpack=True)['transport'])"
    metadata = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}
    notebook = new_notebook(cells=[new_code_cell(source)], metadata=metadata)
    return execute(notebook, {}, lambda *_: None).cells[-1].outputs[0].text.strip()


def test_a_kernel_uses_no_port_that_another_program_could_take():
    assert transport() == "ipc"


def test_a_temporary_folder_too_deep_for_a_socket_still_serves(tmp_path, monkeypatch):
    deep = tmp_path / ("x" * 120)
    deep.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    assert transport() == "tcp"
