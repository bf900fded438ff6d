"""A trace as an animation that displays itself, with a still picture and a transcript."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kit.base.words import count
from kit.trace.steps import Parting, Trace, place_of
from kit.view import markup, wording
from kit.view.findings import failure_sentence
from kit.view.landmarks import landmarks_at
from kit.view.markup import element, escape
from kit.view.picture.player import player
from kit.view.picture.plotly_figure import plotly_figure
from kit.view.picture.storyboard import NO_STEPS, Storyboard, storyboard
from kit.view.picture.svg_picture import svg_picture
from kit.view.waiting import wait_sentences

PLOTLY_TYPE = "application/vnd.plotly.v1+json"
_TRANSCRIPT = "Transcript of the animation"


class Animation:
    """Shows itself in a notebook. The same trace always gives the same bytes."""

    def __init__(self, trace: Trace, parting: Parting | None = None) -> None:
        self.trace = trace
        self.parting = parting

    def player_html(self) -> str:
        """For a page that loads the player's script and style."""
        figure = player(plotly_figure(self._board), self._still(), repr(self))
        return figure + markup.details(_TRANSCRIPT, self._transcript_html())

    def __repr__(self) -> str:
        # A line break in a name must not start a line.
        return wording.printable("\n".join(line.replace("\n", " ") for line in self._transcript()))

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        # No text/html: in a trusted notebook it could win over the figure.
        return {
            PLOTLY_TYPE: plotly_figure(self._board),
            "image/svg+xml": self._still(),
            "text/plain": repr(self),
        }

    def _ipython_display_(self) -> None:
        # An output shows one type only.
        from IPython.display import publish_display_data

        transcript = markup.details(_TRANSCRIPT, self._transcript_html())
        for bundle in self._repr_mimebundle_(), {"text/html": transcript, "text/plain": ""}:
            publish_display_data(bundle)  # type: ignore[no-untyped-call]

    @cached_property
    def _board(self) -> Storyboard:
        return storyboard(self.trace, self.parting)

    @property
    def _title(self) -> str:
        if self.trace.failure:
            return failure_sentence(self.trace.failure)
        return f"A run of {count(len(self.trace.steps), 'step')} in which nothing failed."

    def _still(self) -> str:
        return svg_picture(self._board.scenes[-1], self._board.height, self._title)

    def _transcript_html(self) -> str:
        return element("div", "".join(element("div", escape(line)) for line in self._transcript()))

    def _transcript(self) -> Iterator[str]:
        trace, previous = self.trace, -1
        if not trace.steps:
            yield NO_STEPS
        for index in self._board.steps:
            if index > previous + 1:
                yield f"({count(index - previous - 1, 'step')} folded)"
            step, previous = trace.steps[index], index
            notes = filter(None, [place_of(step.stack), *landmarks_at(trace, None, index)])
            where = ", ".join(notes)
            yield f"{index + 1}. {wording.caption(trace, index)}" + (where and f" ({where})")
        if trace.failure:
            yield failure_sentence(trace.failure)
        yield from wait_sentences(trace)
        if self.parting:
            yield wording.parting_sentence(trace, self.parting)
