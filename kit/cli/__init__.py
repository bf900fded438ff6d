"""The `kit` command. arguments.py declares each subcommand, and the module of its name runs it."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from kit.base.errors import KitError
from kit.base.platform import require_supported_system

TYPE_CHECKING = False  # imports wait until the nursery has started
if TYPE_CHECKING:
    from typing import TextIO

_REFUSED, _FAULT, _INTERRUPTED = 2, 70, 130
_ON_ANY_SYSTEM = ("doctor", "export", "checklist", "diagnose", "-h", "--help")


def _run(words: Sequence[str]) -> int:
    if words and words[0] not in _ON_ANY_SYSTEM:
        require_supported_system()
    if words and words[0] == "check":
        from kit.worker.nursery import nursery_for  # other commands work without the engine

        # Imports are most of a short check, so both processes do theirs at once.
        suffixes = {os.path.splitext(word)[1] for word in words}  # noqa: PTH122
        is_script = ".py" in suffixes and suffixes.isdisjoint((".c", ".cc", ".cpp"))
        nursery_for("kit.engine.search.preload" + "_script" * is_script)
    from kit.cli.arguments import parse

    arguments = parse(words)
    return int(importlib.import_module(f"kit.cli.{arguments.command}").run(arguments))


def main(argv: Sequence[str] | None = None) -> int:
    """Python's own status for an uncaught exception is 1, which here would be a verdict."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            _send(sys.stdout, "")
            if argv is None:  # the process is about to end, and need not look for garbage
                gc.freeze()
    except BrokenPipeError:  # as with `| head`
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except KitError as error:
        status, message = _REFUSED, str(error)
    except OSError as error:
        from kit.base.storage import cause_of

        status, message = _REFUSED, f"Cannot go on: {cause_of(error)}."
    except Exception:
        import traceback

        status, message = _FAULT, f"This is a fault in the kit.\n{traceback.format_exc()}"
    with suppress(OSError):
        _send(sys.stderr, f"kit: {message}\n")
    return status


def _send(stream: "TextIO | None", text: str) -> None:
    """What cannot be written is dropped, or Python would try again at exit."""
    if stream:
        try:
            print(text, end="", file=stream, flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            raise OSError(error.errno, error.strerror, "standard output") from None
