"""Finds and clicks a panel's widgets as a front end would: from the model that it displays."""

import html
import re

import ipywidgets

from kit.widgets.saving import WIDGET_VIEW


def widgets(panel):
    def visible(widget):
        if widget.layout.display != "none":
            yield widget
            for child in getattr(widget, "children", ()):
                yield from visible(child)

    model = panel._repr_mimebundle_()[WIDGET_VIEW]["model_id"]
    return list(visible(ipywidgets.widget_serialization["from_json"](f"IPY_MODEL_{model}", None)))


def buttons(panel):
    return [each for each in widgets(panel) if isinstance(each, ipywidgets.Button)]


def button(panel, start):
    (found,) = [each for each in buttons(panel) if each.description.startswith(start)]
    return found


def click(panel, *starts):
    for start in starts:
        button(panel, start).click()


def run_until_blocked(panel, thread):
    (found,) = [each for each in buttons(panel) if f"Let {thread} go on" in (each.tooltip or "")]
    found.click()


def markup(panel):
    return "\n".join(each.value for each in widgets(panel) if isinstance(each, ipywidgets.HTML))


def text(panel):
    return html.unescape(re.sub("<[^>]*>", "", markup(panel)))
