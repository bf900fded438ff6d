"""One thread's buttons: one for each thing that it could do next, and one to let it run on."""

from collections.abc import Callable
from functools import partial

import ipywidgets

from kit.trace.position import Option, Standing
from kit.widgets.panel import set_class, set_idle, styled

type ButtonMaker = Callable[..., ipywidgets.Button]


class ThreadRow:
    """Buttons are relabelled and never replaced, so that the keyboard's focus stays on them."""

    def __init__(
        self,
        thread: str,
        make_button: ButtonMaker,
        on_move: Callable[[Standing, Option | None], object],
        on_run: Callable[[Standing], object],
    ) -> None:
        self._make_button, self._on_move = make_button, on_move
        self._standing = Standing(thread, (), None)
        self._moves: list[ipywidgets.Button] = []
        self._options = styled(ipywidgets.HBox(), "kit-options")
        self._run = make_button("Run until blocked", lambda: on_run(self._standing), "kit-run")
        self._run.tooltip = f"Let {thread} go on until it has to wait, or ends"
        self.widget = styled(ipywidgets.HBox([self._options, self._run]), "kit-row")

    def show(self, standing: Standing, texts: list[str], hinted: Option | None) -> None:
        """Each of the `texts` is a button's name, and on a second line its code."""
        self._standing = standing
        for index in range(len(self._moves), len(texts)):
            self._moves.append(self._make_button("", partial(self._move, index), "kit-move"))
        self._options.children = self._moves
        set_class(self.widget, "kit-stores", standing.may_miss)
        for index, button in enumerate(self._moves):
            button.layout.display = None if index < len(texts) else "none"
        for index, (button, text) in enumerate(zip(self._moves, texts, strict=False)):
            is_hinted = hinted is not None and self._option(index) == hinted
            name, _, code = text.partition("\n")
            with button.hold_sync():
                button.description = "★ " * is_hinted + name
                button.tooltip = code  # panel.css shows it on the button too
                set_class(button, "kit-hinted", is_hinted)
                set_idle(button, not standing.options)
        set_idle(self._run, not standing.options)

    def _option(self, index: int) -> Option | None:
        options = self._standing.options
        return options[index] if index < len(options) else None

    def _move(self, index: int) -> None:
        self._on_move(self._standing, self._option(index))
        if self._moves[index].layout.display == "none":
            self._moves[0].focus()
