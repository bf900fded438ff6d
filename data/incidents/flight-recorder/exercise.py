"""What a fix of the flight recorder must survive. Operation n takes 10n ms."""

import threading


def _log(lib):
    """Each entry of a dump, as (operation, retired, duration), in the order of operations."""
    dump = lib.dump_entries()
    entries = dump.entries[: dump.size]
    return sorted((entry.op_id_, entry.retired_, entry.duration_) for entry in entries)


def _check_alone_in_log(lib, trace, op_id):
    log = _log(lib)
    assert log == [(op_id, False, 0)], f"only operation {op_id} is running, but the log is {log}"
    lib.retire_id(trace)
    log = _log(lib)
    assert log == [(op_id, True, 10 * op_id)], f"operation {op_id} ended, but the log is {log}"


def _start(name, target, *args):
    thread = threading.Thread(target=target, args=args, name=name)
    thread.start()
    return thread


def overlap(lib):
    """The watchdog retires an operation while another thread resets the log."""
    first = lib.record(1)
    watchdog = _start("watchdog", lib.retire_id, first)
    _start("quorum", lib.reset_all).join()
    second = lib.record(2)
    watchdog.join()
    _check_alone_in_log(lib, second, 2)


def late_retirement(lib):
    """Operations from before one reset, and from before two, are retired afterwards."""
    first = lib.record(1)
    lib.reset_all()
    second = lib.record(2)
    lib.reset_all()
    assert _log(lib) == [], "a reset must empty the log"
    lib.retire_id(second)
    third = lib.record(3)
    lib.retire_id(first)
    lib.retire_id(second)
    _check_alone_in_log(lib, third, 3)


def full_ring(lib):
    """After a reset the ring still keeps the newest four operations, and ignores older ones."""
    stale = [lib.record(op_id) for op_id in (1, 2, 3)]
    lib.reset_all()
    traces = {op_id: lib.record(op_id) for op_id in (4, 5, 6, 7, 8)}
    for trace in (*stale, traces[4], traces[6]):
        lib.retire_id(trace)
    log = _log(lib)
    assert log == [(5, False, 0), (6, True, 60), (7, False, 0), (8, False, 0)], f"the log is {log}"


def all_at_once(lib):
    """One thread records, one resets and one dumps, all at the same time."""
    lib.record(1)
    threads = [_start("trainer", lib.record, 2), _start("quorum", lib.reset_all)]
    running = [op_id for op_id, _, _ in _log(lib)]
    assert running in ([], [1], [2], [1, 2]), f"the log holds {running}"
    for thread in threads:
        thread.join()
    assert _log(lib) in ([], [(2, False, 0)]), "operation 1 outlived the reset"
