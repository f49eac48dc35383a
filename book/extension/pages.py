"""Finish each page: draw its equations and static pictures, and drop the scripts that it does not need."""

import json
import subprocess
from typing import Any

from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

from pi05_mini.widgets.palette import COLOURS

_UNUSED = ("thebe", "togglebutton", "toggleHint", "toggleOpenOnPrint", "design-tabs", "widget-state")


def _is_needed(asset: Any) -> bool:
    description = f"{asset.filename} {asset.attributes}"
    return "://" not in str(asset.filename) and not any(word in description for word in _UNUSED)


def finish(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    for kind in ("script_files", "css_files"):
        context[kind][:] = filter(_is_needed, context[kind])
    if doctree is None:
        return
    job = json.dumps({"body": context["body"], "colours": COLOURS})
    command = ["node", str(app.srcdir / "book/prerender/page.js")]
    result = subprocess.run(command, input=job, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise ExtensionError(f"Could not draw the equations and figures of {page}:\n{result.stderr}")
    context["body"] = result.stdout
