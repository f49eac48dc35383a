"""The base of a figure that puts the reader's own input to a kitchen policy. Its view uses lib/live.js."""

from typing import Any

import traitlets

from pi05_mini.errors import Error
from pi05_mini.policy import Policy
from pi05_mini.runtime.driver import Driver
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.markup import FOLDER
from pi05_mini.widgets.shipping import plain


class LiveFigure(Figure):
    """In a notebook, this object answers the view's questions. On the site, a worker does."""

    question = traitlets.Dict().tag(sync=True)
    reply = traitlets.Dict().tag(sync=True)

    def __init__(self, policy: Policy, *, data: dict[str, Any], caption: str, **state: Any) -> None:
        self._driver = Driver(policy)
        super().__init__(data={**data, "policyIdentity": self._driver.identity()}, caption=caption, **state)
        self._css += (FOLDER / "live.css").read_text(encoding="utf-8")

    @traitlets.observe("question")
    def _answer(self, change: dict[str, Any]) -> None:
        question = change["new"]
        reply = {"error": "Python raised an exception; the notebook's log has it."}
        try:
            reply = {"answer": plain(getattr(self._driver, question["method"])(**question["args"]))}
        except Error as error:
            reply = {"error": str(error)}
        finally:  # or the view would wait for ever
            self.reply = {"id": question["id"], **reply}
