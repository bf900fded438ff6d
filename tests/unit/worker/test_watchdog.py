import subprocess
import sys
import time

import pytest

from kit.worker.watchdog import Stall, Watchdog


@pytest.mark.parametrize(
    ("code", "stall"), [("input()", Stall.BLOCKED), ("while 1: pass", Stall.BUSY)]
)
def test_a_process_stalls_only_when_its_progress_stops(code, stall):
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as process:
        try:
            watchdog = Watchdog(cpu_seconds=1)
            assert not any(watchdog.look(process.pid, progress) for progress in range(50))
            while not (found := watchdog.look(process.pid, 50)):
                time.sleep(0.02)
        finally:
            process.kill()
    assert found is stall
