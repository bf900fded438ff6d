"""The right-hand column: the wait-for graph or the fault, over the variables or a hang's stacks.

Where a store can be missed, the stores come above all of those.
"""

from collections.abc import Sequence
from dataclasses import replace

from kit.trace.cycles import cycles
from kit.trace.steps import Trace, WaitKind
from kit.view import markup
from kit.view.landmarks import Landmark, lead
from kit.view.moments import Moment
from kit.view.picture.lock_colours import lock_fills
from kit.view.picture.panels import fault, graph
from kit.view.picture.panels.stack import StackPanel
from kit.view.picture.panels.stores import StoresPanel
from kit.view.picture.panels.variables import VariablesPanel
from kit.view.picture.scene import GAP, Box, Fill, Scene

_LEAST_HEIGHT = 280
_LEAST_GRAPH = 157  # three rows, so that a game's variables seldom move
_LEAST_STACK = 70
_BRIEF_FAULT = 130  # under the stores


class SituationPanel:
    def __init__(
        self, trace: Trace, moments: Sequence[Moment], example: Trace | None = None
    ) -> None:
        """`example` is for a game, in which any move may yet miss a store."""
        self._trace, self._locks = trace, lock_fills(trace)
        self._stores = StoresPanel([trace, example] if example else [trace] * bool(trace.misses))
        self._variables = VariablesPanel(trace, self._stores.names)
        self._fault = fault.FaultPanel(trace) if trace.failure and not trace.hangs else None
        heights = (graph.lay_out(moment).height for moment in moments)
        self._upper = max(*heights, fault.HEIGHT if self._fault else _LEAST_GRAPH)
        if self._stores.names:
            # They tell what led to the failure, unless that is a race or a free.
            mark, _ = lead(trace) or (None, 0)
            is_told = trace.misses and mark not in (Landmark.CAUSE, Landmark.RACER)
            self._fault = None if is_told else self._fault
            waiting = filter(lambda each: each.step.waits, map(_without_joins, moments))
            needs = [graph.lay_out(moment).height for moment in waiting]
            self._upper = max([*needs, _BRIEF_FAULT if self._fault else 0])
        self._stacks = StackPanel(trace).height
        at_the_end = graph.lay_out(_without_joins(moments[-1])).height + self._stacks
        self.best_height = max(self._upper + GAP + self._variables.height(), at_the_end)
        self.least_height = max(min(self.best_height, _LEAST_HEIGHT), self._upper)
        if self._stores.names:
            self.best_height += self._stores.height() + GAP
            self.least_height = self._upper + GAP + self._stores.least_height

    def draw(self, scene: Scene, moment: Moment, box: Box) -> None:
        if self._stores.names:
            self._draw_with_stores(scene, moment, box)
        else:
            self._draw_waits(scene, moment, box)

    def _draw_with_stores(self, scene: Scene, moment: Moment, box: Box) -> None:
        """The stores need the room, so a thread that only joins gets no graph."""
        moment = _without_joins(moment)
        above = self._stores.height(box.height - self._upper - GAP)
        rest = replace(box, top=box.top + above + GAP * bool(above))
        if moment.step.waits or (self._fault and moment.failed):
            self._draw_waits(scene, moment, rest)
        elif self._variables.height(rest.height):
            self._variables.draw(scene, moment, rest)
        else:
            scene.box(Fill(markup.GREY_TINT), replace(box, top=box.top + above))
        if above:
            self._stores.draw(scene, moment, replace(box, bottom=box.top + above))

    def _draw_waits(self, scene: Scene, moment: Moment, box: Box) -> None:
        if moment.failed and self._stacks:
            self._draw_stacks(scene, _without_joins(moment), box)
            return
        if below := self._variables.height(box.height - self._upper - GAP):
            self._variables.draw(scene, moment, replace(box, top=box.bottom - below))
            box = replace(box, bottom=box.bottom - below - GAP)
        scene.box(Fill(markup.GREY_TINT), box)
        quiet = all(wait.kind is WaitKind.JOIN for wait in moment.step.waits)
        if self._fault and (moment.failed or (quiet and moment.index >= self._fault.first_access)):
            self._fault.draw(scene, moment, box)
        else:
            graph.draw_graph(scene, moment, box, self._locks)

    def _draw_stacks(self, scene: Scene, moment: Moment, box: Box) -> None:
        """The variables keep whatever room the stacks leave."""
        above = graph.lay_out(moment).height
        stacks = StackPanel(self._trace, box.height - above)
        has_room = box.height - above >= _LEAST_STACK
        if below := self._variables.height(box.height - above - stacks.height - GAP):
            self._variables.draw(scene, moment, replace(box, top=box.bottom - below))
            box = replace(box, bottom=box.bottom - below - GAP)
        scene.box(Fill(markup.GREY_TINT), box)
        divide = box.bottom - stacks.height * has_room
        graph.draw_graph(scene, moment, replace(box, bottom=divide), self._locks)
        if has_room:
            stacks.draw(scene, replace(box, top=divide))


def _without_joins(moment: Moment) -> Moment:
    """But for those in a cycle. Beside a stack, the rest are not worth their room."""
    waits = moment.step.waits
    stuck = [wait for cycle in cycles(waits) for wait in cycle]
    kept = tuple(wait for wait in waits if wait.kind is not WaitKind.JOIN or wait in stuck)
    return replace(moment, step=replace(moment.step, waits=kept))
