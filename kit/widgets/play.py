"""The panel in which the learner is the scheduler."""

import html
from collections.abc import Callable

import ipywidgets

from kit.api.explore import animate
from kit.api.game import Game
from kit.api.result import Result
from kit.trace.position import Halt, Hint, Option, Standing
from kit.trace.steps import Failure
from kit.view import commentary
from kit.view.cards import card, note, plain, prose
from kit.view.markup import details, element, escape
from kit.view.picture.live_picture import LivePicture
from kit.view.picture.player import svg_address
from kit.view.text.report import report_html
from kit.view.wording import printable
from kit.widgets.panel import Panel, set_idle, styled
from kit.widgets.thread_row import ThreadRow

_RUN_TO_PLAY = "Run this cell in JupyterLab to play."
_ON_PAPER = "Or work out an order of steps from the code, and then open the fold below."
_PICTURE = "Each thread's code, who waits for whom, the variables, and the timeline so far."
# Only the browser can reach the clipboard. Selecting the text also works where that is refused.
_COPY = (
    "getSelection().selectAllChildren(this.previousElementSibling);"
    "this.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C'"
)


class Play(Panel):
    """Shows a game, and passes clicks on to it. `on_win` hears of every failure reached."""

    def __init__(self, game: Game, goal: str | None, on_win: Callable[[Failure], object]) -> None:
        super().__init__("kit-message")
        self._game, self._on_win = game, on_win
        self._goal = goal or commentary.GOALS[game.verdict]
        self._hint: Hint | None = None  # for this position, once it has been asked for
        example = game.found.trace
        self._drawing = LivePicture(example)
        self._rows = {name: self._row(name) for name in (example.threads if example else ())}
        self._row_box = styled(ipywidgets.VBox(), "kit-rows")
        self._undo_button = self._button("Undo", self._undo)
        self._reset_button = self._button("Reset", self._reset)
        self._hint_button = self._button("Hint", self._give_hint, "kit-hint")
        self._animate_button = self._button("Animate this run", self._animate)
        tools = [self._undo_button, self._hint_button, self._reset_button, self._animate_button]
        toolbox = styled(ipywidgets.HBox(tools), "kit-tools")
        self._root.add_class("kit-game")
        self._picture = styled(ipywidgets.HTML(), "kit-picture")
        self._animation = ipywidgets.Output()
        self._schedule = ipywidgets.HTML()
        self._show(0)
        self._first_picture = self._picture.value
        self._arrange(
            [
                ipywidgets.HTML(self._heading()),
                self._row_box,
                styled(ipywidgets.HBox([toolbox, self._message]), "kit-desk"),
                self._picture,
                self._animation,
                self._schedule,
            ]
        )

    @property
    def result(self) -> Result | None:
        """The run that was played, for `kit.animate` or `kit.replay`. None until it is over."""
        return self._game.result()

    def close(self) -> None:
        """End the game's worker now. Left alone, it ends itself."""
        self._game.close()

    def __repr__(self) -> str:
        return printable(f"Be the scheduler. Goal: {plain(self._goal)}\n{_RUN_TO_PLAY}")

    def _repr_html_(self) -> str:
        picture = f'<img alt="{html.escape(_PICTURE)}" src="{svg_address(self._first_picture)}">'
        invitation = element("div", f"{_RUN_TO_PLAY} {_ON_PAPER}", "margin-bottom:6px")
        found = details("What the search finds", report_html(self._game.found.outcome, None))
        return card(self._heading() + invitation + picture + found)

    def _repr_recording_(self) -> dict[str, object]:
        from kit.course.recording.games import record_game

        return record_game(self._game, self._goal, repr(self)).model_dump(mode="json")

    def _heading(self) -> str:
        return element("div", f"<b>Your goal.</b> {prose(self._goal)}")

    def _row(self, thread: str) -> ThreadRow:
        return ThreadRow(thread, self._button, self._move, self._run)

    def _move(self, standing: Standing, option: Option | None) -> None:
        if option is None:
            self._refuse(standing)
        else:
            self._advance(lambda: self._game.move(option))
            if option.is_unseen and not self._game.position.is_over:
                self._say(commentary.after_unseen_move(option))

    def _run(self, standing: Standing) -> None:
        if standing.options:
            self._advance(lambda: self._game.run_until_blocked(standing.thread))
        else:
            self._refuse(standing)

    def _refuse(self, standing: Standing) -> None:
        # One click too many must not take the win off the screen.
        if not self._game.position.is_over:
            self._say(
                note(f"{standing.thread} {commentary.reason(standing)}.", "Choose another move.")
            )

    def _advance(self, move: Callable[[], object]) -> None:
        since = len(self._game.position.trace.steps)
        move()
        self._show(since)
        if failure := self._game.position.trace.failure:
            self._on_win(failure)

    def _undo(self) -> None:
        self._game.undo()
        self._show(len(self._game.position.trace.steps))

    def _reset(self) -> None:
        self._game.reset()
        self._show(0)

    def _give_hint(self) -> None:
        if self._game.position.is_over:
            return
        if self._hint and self._hint.option:
            self._say(commentary.second_hint(self._hint.option))
            self._show_rows(self._hint.option)
            return
        if self._hint is None:
            self._say(note("Searching from here…", "Interrupt the kernel to stop."))
            self._hint = self._game.hint()
        self._say(commentary.first_hint(self._hint, self._game.verdict))
        self._hint_button.description = "Which move?" if self._hint.option else "Hint"

    def _animate(self) -> None:
        if (result := self.result) is None:
            self._say(note("Play on.", "A run can be animated once it has failed or ended."))
            return
        bundle = animate(result)._repr_mimebundle_()
        self._animation.outputs = ({"output_type": "display_data", "data": bundle, "metadata": {}},)
        self._picture.layout.display = self._row_box.layout.display = "none"

    def _show(self, since: int) -> None:
        game, position = self._game, self._game.position
        self._hint = None
        self._show_rows(None)
        is_start = not game.can_undo and not position.is_over
        self._say(
            commentary.OPENING if is_start else commentary.after_move(position, since, game.verdict)
        )
        self._hint_button.description = "Hint"
        set_idle(self._undo_button, not game.can_undo)
        set_idle(self._reset_button, not game.can_undo)
        set_idle(self._hint_button, position.is_over)
        set_idle(self._animate_button, not position.is_over)
        upcoming = {each.thread: each.options[0].stack for each in position.threads if each.options}
        self._picture.value = self._drawing.svg(position.trace, upcoming, _PICTURE)
        self._picture.layout.display = self._row_box.layout.display = None
        self._animation.outputs = ()
        self._schedule.value = _schedule_html(position.trace.schedule if position.is_over else None)

    def _show_rows(self, hinted: Option | None) -> None:
        position = self._game.position
        entries = self._drawing.entries(position.trace)
        standings = {each.thread: each for each in position.threads}
        self._rows |= {name: self._row(name) for name in standings if name not in self._rows}
        for name, row in self._rows.items():
            standing = standings.get(name) or Standing(name, (), Halt.UNSTARTED)
            texts = commentary.button_texts(standing, position.trace, entries.get(name, ()))
            row.show(standing, texts, hinted)
        self._row_box.children = [row.widget for row in self._rows.values()]


def _schedule_html(schedule: str | None) -> str:
    content = "Once the run is over, its schedule is here to copy."
    if schedule is not None:
        content = (
            f'<span class="kit-schedule">{escape(schedule)}</span>'
            '<button class="jupyter-button" style="flex:none;height:24px;width:118px" '
            f'onclick="{_COPY}">Copy schedule</button>'
        )
    layout = "display:flex;gap:10px;align-items:center;justify-content:space-between"
    return element("div", content, f"{layout};height:24px")
