"""What the panels share: how they display themselves, and buttons whose errors are seen."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import ipywidgets

from kit.view.cards import error_note, note
from kit.view.markup import AMBER_TINT

_STYLE = Path(__file__).with_name("panel.css")


class Panel(ABC):
    """Live under a kernel. A stored notebook keeps its text and its HTML, which never vary."""

    def __init__(self, message_class: str) -> None:
        self._message = styled(ipywidgets.HTML(), message_class)
        self._said = ""
        self._root = styled(ipywidgets.VBox(), "kit-panel")

    @abstractmethod
    def __repr__(self) -> str: ...

    @abstractmethod
    def _repr_html_(self) -> str: ...

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        live = self._root._repr_mimebundle_()
        return {**live, "text/plain": repr(self), "text/html": self._repr_html_()}

    def _arrange(self, parts: Sequence[ipywidgets.Widget]) -> None:
        style = ipywidgets.HTML(f"<style>{_STYLE.read_text(encoding='utf-8')}</style>")
        style.layout.display = "none"
        self._root.children = [style, *parts]

    def _say(self, html: str) -> None:
        self._said = html
        self._message.value = f'<div role="status">{html}</div>'

    def _button(self, text: str, action: Callable[[], object], *classes: str) -> ipywidgets.Button:
        def click(_: object) -> None:
            # Errors and warnings would otherwise go to Lab's log, where nobody looks.
            try:
                with redirect_stderr(io.StringIO()) as warnings:
                    action()
            except (Exception, KeyboardInterrupt) as error:
                self._say(error_note(error))
            if warning := warnings.getvalue():
                self._say(self._said + note("Warning.", warning, AMBER_TINT))

        button = styled(ipywidgets.Button(description=text), *classes)
        button.on_click(click)
        return button


def styled(widget: ipywidgets.DOMWidget, *classes: str) -> ipywidgets.DOMWidget:
    for name in classes:
        widget.add_class(name)
    return widget


def set_class(widget: ipywidgets.DOMWidget, name: str, is_on: bool) -> None:
    (widget.add_class if is_on else widget.remove_class)(name)


def set_idle(button: ipywidgets.Button, is_idle: bool) -> None:
    """Dims a button. One that is really disabled would lose the keyboard's focus."""
    set_class(button, "kit-idle", is_idle)
