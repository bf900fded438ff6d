"""Keeps a saved notebook readable under its next kernel."""

from typing import Any

from kit.view.cards import WIDGET_VIEW
from kit.widgets.predict import saved_form


def drop_live_panels(model: dict[str, Any], **_: object) -> None:
    """A `pre_save_hook` for Jupyter's server.

    A panel ends with its kernel, and JupyterLab would then show an error in place of the HTML that
    is stored beside it. Other widgets store no HTML, and are left as they are.
    """
    if model.get("type") != "notebook":
        return
    for cell in (model.get("content") or {}).get("cells", ()):
        for output in cell.get("outputs", ()):
            if "text/html" in (data := output.get("data", {})):
                data.pop(WIDGET_VIEW, None)
                html, text = ("".join(data.get(kind, "")) for kind in ("text/html", "text/plain"))
                if question := saved_form(html, text):
                    data["text/html"] = question
