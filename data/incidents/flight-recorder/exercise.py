"""What a fix of the flight recorder must survive. Operation n takes 10n ms."""

import threading


def _describe(entry):
    state = "retired" if entry.retired_ else "running"
    took = f" after {entry.duration_} ms" if entry.duration_ else ""
    return f"{entry.op_id_} {state}{took}"


def _log(lib):
    """A dump in words, such as "1 retired after 10 ms, 2 running"."""
    dump = lib.dump_entries()
    entries = map(_describe, dump.entries[: dump.size])
    return ", ".join(sorted(entries)) or "nothing"


def _expect(lib, *allowed):
    log = _log(lib)
    assert log in allowed, f"the log says '{log}', not '{"' or '".join(allowed)}'"


def _start(name, target, *args):
    thread = threading.Thread(target=target, args=args, name=name)
    thread.start()
    return thread


def overlap(lib):
    """The watchdog retires operation 1 while the log is reset and operation 2 starts."""
    first = lib.record(1)
    watchdog = _start("watchdog", lib.retire_id, first)
    _start("quorum", lib.reset_all).join()
    second = lib.record(2)
    watchdog.join()
    _expect(lib, "2 running")
    lib.retire_id(second)
    _expect(lib, "2 retired after 20 ms")


def late_retirement(lib):
    """Operations from before one reset, and from before two, are retired afterwards."""
    first = lib.record(1)
    lib.reset_all()
    second = lib.record(2)
    lib.reset_all()
    _expect(lib, "nothing")
    third = lib.record(3)
    lib.retire_id(first)
    lib.retire_id(second)
    _expect(lib, "3 running")
    lib.retire_id(third)
    _expect(lib, "3 retired after 30 ms")


def full_ring(lib):
    """After a reset the ring still keeps the newest four operations, and ignores older ones."""
    stale = [lib.record(op_id) for op_id in (1, 2, 3)]
    lib.reset_all()
    traces = {op_id: lib.record(op_id) for op_id in (4, 5, 6, 7, 8)}
    for trace in (*stale, traces[4], traces[6]):
        lib.retire_id(trace)
    _expect(lib, "5 running, 6 retired after 60 ms, 7 running, 8 running")


def all_at_once(lib):
    """One thread records, one resets and one dumps, all at the same time."""
    lib.record(1)
    trainer = _start("trainer", lib.record, 2)
    quorum = _start("quorum", lib.reset_all)
    _expect(lib, "nothing", "1 running", "2 running", "1 running, 2 running")
    trainer.join()
    quorum.join()
    _expect(lib, "nothing", "2 running")


def ring_moves_on(lib):
    """The watchdog retires operation 1, from before a reset, while newer ones fill the ring."""
    first = lib.record(1)
    lib.reset_all()
    for op_id in (2, 3, 4):
        lib.record(op_id)
    watchdog = _start("watchdog", lib.retire_id, first)
    lib.record(5)
    lib.record(6)
    watchdog.join()
    _expect(lib, "3 running, 4 running, 5 running, 6 running")


def slot_is_reused(lib):
    """With no reset at all, a slot can pass to a newer operation while its owner is retired."""
    first = lib.record(1)
    for op_id in (2, 3, 4):
        lib.record(op_id)
    watchdog = _start("watchdog", lib.retire_id, first)
    lib.record(5)
    watchdog.join()
    _expect(lib, "2 running, 3 running, 4 running, 5 running")


def two_trainers(lib):
    """Two threads record at once."""
    traces = []
    other = _start("trainer", lambda: traces.append(lib.record(1)))
    second = lib.record(2)
    other.join()
    _expect(lib, "1 running, 2 running")
    lib.retire_id(traces[0])
    _expect(lib, "1 retired after 10 ms, 2 running")
    lib.retire_id(second)
    _expect(lib, "1 retired after 10 ms, 2 retired after 20 ms")


def driver_hangs(lib):
    """The GPU driver hangs while the watchdog asks it for a duration. A dump must still work."""
    first = lib.record(1)
    lib.hang_driver()
    watchdog = _start("watchdog", lib.retire_id, first)
    _expect(lib, "1 running", "1 retired")
    lib.release_driver()
    watchdog.join()


def long_job(lib):
    """Resets find the ring empty, part full and overrun. Only the newest operations count."""
    stale = []
    for count in (9, 0, 0, 1, 4, 6, 2):
        traces = {op_id: lib.record(op_id) for op_id in range(1, count + 1)}
        kept = list(traces)[-4:]
        for trace in stale:
            lib.retire_id(trace)
        _expect(lib, ", ".join(f"{n} running" for n in kept) or "nothing")
        for trace in traces.values():
            lib.retire_id(trace)
        _expect(lib, ", ".join(f"{n} retired after {n}0 ms" for n in kept) or "nothing")
        stale += traces.values()
        lib.reset_all()
