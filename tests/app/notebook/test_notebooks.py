"""The shipped notebooks run from top to bottom."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[3] / "docs" / "notebooks"


@pytest.fixture
def errors_printed_by(tmp_path, monkeypatch):
    """Run a notebook, and return the reduction error that it prints for each method."""
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))

    def run(name):
        notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        # IPython reports a failure to display an object as an output, without failing the cell.
        assert [output for output in outputs if output.output_type == "error"] == []
        printed = "".join(output.get("text", "") for output in outputs)
        return {method: float(e) for method, e in re.findall(r"(\w+):.* reduction error ([\d.]+)", printed)}

    return run


def test_the_pod_lesson_shows_what_its_text_says(errors_printed_by):
    errors = errors_printed_by("why-pod-fails.ipynb")
    assert errors["pod"] > 1 > errors["psd"]


def test_the_autoencoder_beats_psd_on_your_own_hamiltonian(errors_printed_by):
    errors = errors_printed_by("your-own-hamiltonian.ipynb")
    assert errors["sae"] < errors["psd"] / 10
