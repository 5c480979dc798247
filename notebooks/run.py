"""Run the notebooks and store their outputs: python notebooks/run.py"""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    return NotebookClient(notebook, timeout=300, record_timing=False).execute(cwd=path.parent)


if __name__ == "__main__":
    for path in NOTEBOOKS:
        nbformat.write(execute(path), path)
        print(path.name)
