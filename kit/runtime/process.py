"""What happens to a whole process: a library is unloaded, the process exits, or it forks."""

import os

from kit.runtime.python import sharing
from kit.runtime.scheduler import scheduler


def exit_at_once(status: int) -> None:
    sharing.prepare()
    scheduler.enter()
    scheduler.exit(status, False, False, False)


def fork_here() -> int:
    sharing.prepare()
    scheduler.enter()
    child = os.fork()
    scheduler.return_from_c()
    return child and 1 << 22  # a real process id would differ from run to run
