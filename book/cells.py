"""The form in which a chapter is stored. `python -m book.cells DRAFT NOTEBOOK` converts a draft to it."""

import argparse
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

BLANK_ADDRESS = 'REPOSITORY = ""'
INSTALL = f"""\
# @title Install the package, if it is missing
from importlib.util import find_spec

{BLANK_ADDRESS}  # filled in where the book is published
if not find_spec("pi05_mini"):
    assert REPOSITORY, "Set REPOSITORY to the address of the book's git repository."
    %pip install --quiet "pi05-mini[chapters] @ git+{{REPOSITORY}}\""""
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def title_of(cell: NotebookNode) -> str:
    """The title of a code cell that starts with Colab's `# @title`. Such a cell is folded everywhere."""
    first = cell.source.partition("\n")[0]
    titled = cell.cell_type == "code" and first.startswith("# @title ")
    return first.removeprefix("# @title ") if titled else ""


def stored_form(draft: NotebookNode) -> NotebookNode:
    """No outputs, steady cell ids, the install cell before any other code, and titled cells folded."""
    cells = []
    for cell in draft.cells:
        if cell.cell_type != "code":
            cells.append(nbformat.v4.new_markdown_cell(cell.source))
        elif BLANK_ADDRESS not in cell.source:
            cells.append(nbformat.v4.new_code_cell(cell.source))
    first_code = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), len(cells))
    cells.insert(first_code, nbformat.v4.new_code_cell(INSTALL))
    for i, cell in enumerate(cells):
        cell.id = f"cell-{i}"
        if title_of(cell):
            cell.metadata.update(cellView="form", jupyter={"source_hidden": True})
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=stored_form.__doc__)
    parser.add_argument("draft", type=Path, help="a notebook, or a script in jupytext's percent format")
    parser.add_argument("notebook", type=Path)
    arguments = parser.parse_args()
    nbformat.write(stored_form(jupytext.read(arguments.draft)), arguments.notebook)
