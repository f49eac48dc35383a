"""Two things that chapters display besides figures: the package's source, and knobs on Python code."""

import html
import inspect
import os
import textwrap
from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import display
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from pi05_mini.widgets.markup import SITE_BUILD, base_css, notebook_style


def code_of(thing: Any) -> str:
    return textwrap.dedent(inspect.getsource(thing))


def file_of(thing: Any) -> str:
    return thing.__module__.replace(".", "/") + ".py"


def highlighted(code: str, nowrap: bool = False) -> str:
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=nowrap))


def source(*things: Any) -> None:
    """Display the source of functions, methods or classes, under the name of the first one's file."""
    code = "\n\n".join(code_of(thing) for thing in things)
    path = file_of(things[0])
    listing = highlighted(code)
    page = f'<div class="pi05-source"><div class="path">{html.escape(path)}</div>{listing}</div>'
    display({"text/html": notebook_style(base_css()) + page, "text/plain": code}, raw=True)


def knobs(function: Callable[..., None], **controls: Any) -> None:
    """`ipywidgets.interact` in a notebook. The site has no Python, so it shows one call with the defaults."""
    if SITE_BUILD not in os.environ:
        display(ipywidgets.interactive(function, **controls))
        return
    function()
    names = ", ".join(f"<code>{html.escape(name)}</code>" for name in controls)
    display(
        {"text/html": f'<p class="knobs-note">In Jupyter or Colab, knobs here set {names}.</p>'}, raw=True
    )
