"""Find the coding exercises in the chapters, and make their functions without running the rest."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

import nbformat

CHAPTERS = sorted(Path(__file__).parents[1].glob("chapters/*.ipynb"))


class Exercise(NamedTuple):
    chapter: Path
    stub: str  # the cell before the solution's
    solution: str  # the function alone, without its mark


def code_cells(chapter):
    """Less the cell that installs the package, which is not plain Python."""
    cells = nbformat.read(chapter, as_version=4).cells
    return [cell.source for cell in cells if cell.cell_type == "code" and "%pip" not in cell.source]


def _exercises():
    for chapter in CHAPTERS:
        cells = code_cells(chapter)
        for i, cell in enumerate(cells):
            if found := re.search(r"^@solution\n(def (\w+).*(\n( .*)?)*)", cell, re.MULTILINE):
                yield found[2], Exercise(chapter, cells[i - 1], found[1])


EXERCISES = dict(_exercises())


def _definitions(chapter):
    """The source of each name that the chapter imports or defines as a function."""
    sources = {}
    for cell in code_cells(chapter):
        for node in ast.parse(cell).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                sources |= {alias.asname or alias.name: ast.unparse(node) for alias in node.names}
            elif isinstance(node, ast.FunctionDef):
                sources[node.name] = ast.unparse(node)
    return sources | {name: each.solution for name, each in EXERCISES.items() if each.chapter == chapter}


def _run_with_needs(source, definitions, space):
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    for name in {node.id for node in names} - arguments - assigned:
        if name in definitions:
            _run_with_needs(definitions.pop(name), definitions, space)
    exec(source, space)


def as_typed(name, source):
    """The function that a reader gets by typing `source` into this exercise's cell."""
    space = {}
    _run_with_needs(source, _definitions(EXERCISES[name].chapter), space)
    return space[name]


def standing_alone(name, source):
    """The same for an answer that needs nothing from its chapter."""
    space = {}
    exec("import math\nimport torch\n" + source, space)
    return space[name]
