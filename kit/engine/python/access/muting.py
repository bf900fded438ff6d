"""Keeps the scheduler from hearing of library code that runs on the kit's own behalf."""

from typing import ClassVar

from kit.engine.c.scheduler import scheduler

_DEAF = {
    **dict.fromkeys(("use", "use_memory", "begin_access", "loop_head"), lambda *arguments: False),
    **dict.fromkeys(("is_watching", "keeps_journal"), False),
}


class Unseen:
    """The code within must neither wait nor change what threads can see.

    It lasts only until a function of the user's is called.
    """

    current: ClassVar["Unseen | None"] = None

    def __enter__(self) -> None:
        if not Unseen.current:
            Unseen.current = self
            self._hearing = {name: vars(scheduler).get(name) for name in _DEAF}
            vars(scheduler).update(_DEAF)

    def __exit__(self, *exception: object) -> None:
        if Unseen.current is self:
            Unseen.current = None
            vars(scheduler).update(self._hearing)
