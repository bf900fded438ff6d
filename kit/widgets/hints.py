"""An exercise's hints and its solution, folded. They need no kernel."""

from kit.base.errors import KitError
from kit.base.words import count
from kit.course.incidents.teaching import Exercise
from kit.program.source.highlight import Row
from kit.program.source.listing import Listing
from kit.program.source.program import Piece
from kit.view.cards import card, prose
from kit.view.markup import details, element


class Hints:
    """Each hint is folded inside the one before. `hint` and `solution` serve a plain console."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise

    def hint(self, number: int) -> str:
        """The hint of that number, counting from 1."""
        hints = self._exercise.hints
        if type(number) is not int or not 1 <= number <= len(hints):
            raise KitError(
                f"There is no hint {number!r}. The exercise has {count(len(hints), 'hint')}."
            )
        return hints[number - 1]

    def solution(self) -> Listing:
        name = "solution.py" if self._exercise.language == "python" else "solution.c"
        piece = Piece(name, 1, self._exercise.solution.strip("\n"))
        return Listing(tuple(Row(name, *row, piece) for row in piece.rows()))

    def __repr__(self) -> str:
        if not (hints := self._exercise.hints):
            return "A solution is folded here. Ask with .solution()."
        folded = f"{count(len(hints), 'hint')} and a solution are folded here."
        return f"{folded} Ask with .hint(1) or .solution()."

    def _repr_html_(self) -> str:
        hints, folded = self._exercise.hints, ""
        for number in range(len(hints), 0, -1):
            text = element("div", prose(hints[number - 1]), "margin:2px 0 8px 16px")
            folded = details(f"Hint {number} of {len(hints)}", text + folded)
        # Without line numbers, so that it can be pasted into the answer's cell.
        code = "\n".join(row.html for row in self.solution().rows if row)
        style = "margin:4px 0 0 16px;line-height:1.4;white-space:pre-wrap;font-size:13px"
        return card(folded + details("A solution", element("pre", code, style)))
