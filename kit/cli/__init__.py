"""The `kit` command. Each module here is one subcommand, with HELP, `configure` and `run`."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

from kit.cli import check, doctor, progress, reset, start
from kit.trace.errors import KitError

_BAD_INPUT, _INTERRUPTED = 2, 130
_COMMANDS = {
    "start": start,
    "progress": progress,
    "reset": reset,
    "doctor": doctor,
    "check": check,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="kit", description="Study and find concurrency bugs.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.configure(
            commands.add_parser(name, allow_abbrev=False, help=module.HELP, description=module.HELP)
        )
    own, for_jupyter = start.split_off_jupyter_options(sys.argv[1:] if argv is None else argv)
    arguments = parser.parse_args(own, argparse.Namespace(for_jupyter=for_jupyter))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return int(_COMMANDS[arguments.command].run(arguments))
    except KitError as error:
        print(f"kit: {error}", file=sys.stderr)
        return _BAD_INPUT
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
