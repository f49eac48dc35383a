"""A chapter as the site has it: without the install cell, and with its titled cells folded."""

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx

from book.cells import BLANK_ADDRESS, title_of

WORKED = "Our version"  # the title of a solution that the site shows in place of its stub


def fold(cell: NotebookNode, tag: str, title: str) -> None:
    cell.metadata["tags"] = [tag]
    cell.metadata["mystnb"] = {"code_prompt_show": title, "code_prompt_hide": title}


def site_form(notebook: NotebookNode) -> NotebookNode:
    notebook.cells = [cell for cell in notebook.cells if BLANK_ADDRESS not in cell.source]
    for i, cell in enumerate(notebook.cells):
        if not (title := title_of(cell)):
            continue
        cell.source = cell.source.partition("\n")[2]
        if title == WORKED:
            fold(notebook.cells[i - 1], "hide-cell", "The stub")
        else:
            fold(cell, "hide-cell" if title.startswith("Solution") else "hide-input", title)
    return notebook


def fold_cells(app: Sphinx, page: str, source: list[str]) -> None:
    if str(app.env.doc2path(page)).endswith(".ipynb"):
        source[0] = nbformat.writes(site_form(nbformat.reads(source[0], as_version=4)))
