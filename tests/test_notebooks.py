"""Notebooks, executed as nbconvert does."""

import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

from tests.corpus import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def executed(notebook, folder, **options):
    client = NotebookClient(
        notebook, timeout=240, kernel_name="python3", resources={"metadata": {"path": folder}}
    )
    return client.execute(**options)


def test_there_are_notebooks():
    assert NOTEBOOKS


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_runs(path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    executed(notebook, path.parent)
    nbformat.validate(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert outputs
    assert not any("<script" in output.get("data", {}).get("text/html", "") for output in outputs)


@pytest.mark.skipif(sys.platform != "linux", reason="capture works on Linux only")
def test_twenty_cells_of_100_000_kernels_stay_small_and_readable(cuda):
    setup = f"%load_ext gpuprof_nb\nimport ctypes\n{cuda.setup}replay = gpu.graph('tiny', 1000)"
    profiled = "%%gpuprofile -o t\nfor _ in range(100):\n    replay()"
    sources = [setup, *[profiled] * 20, "t.view()"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    executed(notebook, cuda.folder, env=cuda.environment)
    assert len(nbformat.writes(notebook)) < 2e6
    assert [len(cell.outputs) for cell in notebook.cells[1:-1]] == [1] * 20
    page, _ = HTMLExporter().from_notebook_node(notebook)
    assert page.count("in 100,000 kernels") == 21
