"""Knows which text of which cell made a snippet or a function, so that no stale one is judged.

A kernel keeps whatever a cell once made, even after the cell has been edited or has failed.
"""

import dis
import re
import sys
import weakref
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from kit.base.errors import KitError
from kit.engine.python.rewrite.scopes import code_objects
from kit.program.source.snippet import Snippet

_MAGIC_LINE = re.compile(r"(%%\w+)[ \t]+(\w+)")
_GRADED = re.compile(r"\bkit\.grade\(\s*(\w+)")


@dataclass(frozen=True)
class _Run:
    cell: str | None  # its id, if the front end gives one
    text: str


class Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._texts: dict[str | None, str] = {}  # of each cell, as last heard
        self._order: list[str] = []
        self._succeeded: set[str | None] = set()
        self._origins: dict[int, _Run] = {}  # by the id() of a snippet, or of a function's code
        self._magics: dict[str, str] = {}  # each name that a magic has bound, with its line
        self.withdrawn: dict[str, Snippet | None] = {}  # the names that they bind no more
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def bind(self, name: str, snippet: Snippet) -> None:
        self._shell.user_ns[name] = snippet
        self._magics[name] = self._this_run().text.strip().partition("\n")[0]
        self.withdrawn.pop(name, None)

    def withdraw(self, name: str) -> None:
        """So that later cells cannot take the previous version for the present one."""
        if isinstance(self._shell.user_ns.get(name), Snippet):
            self.withdrawn[name] = self._shell.user_ns.pop(name)
        self.withdrawn.setdefault(name, None)

    def stale_part(self, value: object) -> object:
        """It, or the code of a function that it calls, if that one's cell has changed since."""
        parts, seen = [value], set()
        while parts:
            if id(part := parts.pop()) in seen:
                continue
            seen.add(id(part))
            if self._has_changed(self._origins.get(id(part))):
                return part
            if isinstance(part, partial):
                parts.append(part.func)
            elif isinstance(part, FunctionType):
                parts += code_objects(part.__code__)
            elif isinstance(part, CodeType):
                loads = (op for op in dis.get_instructions(part) if op.opname == "LOAD_GLOBAL")
                named = (self._shell.user_ns.get(op.argval) for op in loads)
                parts += (function for each in named for function in _functions(each))
        return None

    def why_undefined(self, name: str | None) -> str | None:
        """What to do about a NameError, if it comes from the order in which the cells were run."""
        this = self._this_run().cell
        above = self._order[: self._order.index(this)] if this in self._order else []
        skipped = (self._texts[cell] for cell in above if cell not in self._succeeded)
        if name in self.withdrawn:
            last = self._magics.get(name)
            return (
                f"There is no `{name}` now: its cell failed, or has changed since it ran.\n"
                "Run that cell with no error, then this one."
                + (f" It last worked with `{last}`." if last else "")
            )
        if name and any(name in re.findall(r"\w+", text) for text in skipped):
            return (
                f"`{name}` comes from a cell above, which this kernel has not run.\n"
                "Select this cell, choose Run > Run All Above Selected Cell, and run it again."
            )
        if name in _GRADED.findall(self._this_run().text):
            return (
                f"No cell has made `{name}`. Start its cell with this line (`%%py` for Python), "
                f"and run it:\n%%c {name} incident.variants[incident.exercise.base]"
            )
        return None

    def blank_lines(self) -> str:
        """Those at the top of the running cell, which IPython drops before it calls a magic."""
        text = self._this_run().text
        return "\n" * text.removesuffix(text.lstrip()).count("\n")

    def _request(self, part: str) -> dict[str, Any]:
        return dict((getattr(self._shell, "parent_header", None) or {}).get(part) or {})

    def _this_run(self) -> _Run:
        return _Run(
            self._request("metadata").get("cellId"), self._request("content").get("code", "")
        )

    def _has_changed(self, run: _Run | None) -> bool:
        return bool(run and run.cell and self._texts.get(run.cell, run.text) != run.text)

    def _before(self, _: object) -> None:
        metadata, run = self._request("metadata"), self._this_run()
        if "kit_cells" in metadata:  # from the extension in kit/widgets/jupyter
            present = dict(metadata["kit_cells"])
            self._texts |= dict.fromkeys(self._order, "") | present
            self._order = list(present)
        else:
            self._texts |= dict.fromkeys(metadata.get("deletedCells", ()), "")
        self._texts[run.cell] = run.text
        for name in self._magics:
            if self.stale_part(self._shell.user_ns.get(name)):
                self.withdraw(name)

    def _after(self, result: Any) -> None:
        run, namespace = self._this_run(), self._shell.user_ns
        for value in list(namespace.values()):
            if type(value) is Snippet:  # not an incident's own, which no cell makes
                self._remember(value, run)
            for function in _functions(value):
                if function.__globals__ is namespace:
                    for code in code_objects(function.__code__):
                        self._remember(code, run)
        if result is None:  # the kernel gave the cell up
            return
        if result.success:
            self._succeeded.add(run.cell)
        elif (magic := _MAGIC_LINE.search(result.info.raw_cell)) and (
            magic[1] in ("%%c", "%%cpp", "%%py") or magic[2] in self._magics
        ):
            self.withdraw(magic[2])
            if result.info.raw_cell[: magic.start()].strip():
                print(f"Nothing may come before `{magic[1]}`, not even a comment.", file=sys.stderr)

    def _remember(self, value: object, run: _Run) -> None:
        if id(value) not in self._origins:
            self._origins[id(value)] = run
            weakref.finalize(value, self._origins.pop, id(value))


def _functions(value: Any) -> list[FunctionType]:
    """A function itself, or the methods of a class."""
    members = vars(value).values() if issubclass(type(value), type) else [value]
    return [each for each in members if type(each) is FunctionType]


def require_current(value: object) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if (cells := getattr(shell, "kit_cells", None)) and (part := cells.stale_part(value)):
        name = f"`{part.co_qualname}`" if isinstance(part, CodeType) else "This snippet"
        raise KitError(
            f"{name} comes from a cell that has changed since it ran.\n"
            "See that the cell still defines it, run that cell, and then run this one."
        )
