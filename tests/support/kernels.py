"""Notebooks run in a real kernel."""

import nbformat
from nbclient import NotebookClient


def run_cells(*sources, allow_errors=False):
    """The cells after a run in the working folder, with the extension loaded first."""
    cells = [nbformat.v4.new_code_cell(source) for source in ("%load_ext jupyter_toolmaker", *sources)]
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, timeout=900, kernel_name="python3", allow_errors=allow_errors).execute()
    return notebook.cells[1:]


def shown(cell, kind="text/plain"):
    parts = (o.get("text") or o.get("data", {}).get(kind) or "\n".join(o.get("traceback", ())) for o in cell.outputs)
    return "\n".join(parts).strip()
