"""How much memory each account's processes hold."""

import os
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from kit.native.processes import descendants, share_of_memory

_SECONDS_BETWEEN_SAMPLES = 0.25


def by_account():
    """PSS in MB, by user id, of the processes that descend from this one."""
    totals = Counter()
    for pid in descendants(os.getpid()):
        with suppress(OSError):  # it may just have ended
            totals[Path(f"/proc/{pid}").stat().st_uid] += share_of_memory(pid) / 1e6
    return totals


@contextmanager
def sampling():
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(_SECONDS_BETWEEN_SAMPLES):
            samples.append(by_account())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()
        samples.append(by_account())
