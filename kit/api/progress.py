"""Shows that a long search is alive, to a person only, and leaves nothing behind."""

import sys
import time
from types import TracebackType
from typing import Any

_QUIET_SECONDS = 1.0


class Progress:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._display: Any = None
        self._has_written = False

    def __enter__(self) -> "Progress":
        return self

    def __call__(self, executions: int) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < _QUIET_SECONDS:
            return
        text = f"Searching: {executions:,} executions in {elapsed:.0f} s. Interrupt to stop."
        if self._display:
            self._display.update({"text/plain": text}, raw=True)
        elif _is_live_notebook():
            display = sys.modules["IPython.display"].display
            self._display = display({"text/plain": text}, raw=True, display_id=True)
        elif sys.stderr.isatty():
            self._has_written = True
            print(f"\r{text}", end="", file=sys.stderr, flush=True)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._display:
            # Clearing the cell would also take away what it printed before.
            self._display.update({"text/plain": ""}, raw=True)
        if self._has_written:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def _is_live_notebook() -> bool:
    """Only a front end with a person at it offers input. nbval and nbclient do not."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    request = getattr(shell, "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))
