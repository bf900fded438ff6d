"""What a fix of MultiWait must survive. A task turns the tensor n into 10n."""

import threading


def _transfer(lib, tensors, scheduled):
    """Schedule some of the tensors. With all of them, wait. With fewer, leave as a throw would."""
    results = lib.new_results(len(tensors))
    mwait = lib.enter_scope(len(tensors))
    assert lib.still_alive() == 1, "enter_scope did not construct one MultiWait"
    pool = []
    for i in range(scheduled):
        task = (lib.Completer(mwait), results, i, tensors[i])
        pool.append(threading.Thread(target=lib.Complete, args=task, name=f"worker {i}"))
        pool[i].start()
    if scheduled == len(tensors):
        lib.Wait(mwait)
        for i, tensor in enumerate(tensors):
            assert lib.result_at(results, i) == 10 * tensor, (
                "Wait returned before the work was done"
            )
    lib.leave_scope(mwait)
    for worker in pool:
        worker.join()
    assert lib.still_alive() == 0, "the MultiWait was never destroyed"


def one_tensor(lib):
    """The caller schedules one task, waits, and returns."""
    _transfer(lib, [1], scheduled=1)


def bad_tensor(lib):
    """The caller schedules one task of two, and throws."""
    _transfer(lib, [1, 2], scheduled=1)


def bad_first_tensor(lib):
    """The caller throws before it has scheduled anything."""
    _transfer(lib, [1, 2], scheduled=0)


def two_transfers(lib):
    """A second MultiWait comes and goes while the first is in use. Each counts for itself."""
    results = lib.new_results(2)
    outer = lib.enter_scope(1)
    outer_task = lib.Completer(outer)
    inner = lib.enter_scope(1)
    for i, (mwait, task) in enumerate([(inner, lib.Completer(inner)), (outer, outer_task)]):
        lib.Complete(task, results, i, 1)
        lib.Wait(mwait)
        lib.leave_scope(mwait)
    assert lib.still_alive() == 0, "a MultiWait was never destroyed"


def bad_third_tensor(lib):
    """The caller schedules two tasks of three, and throws."""
    _transfer(lib, [1, 2, 3], scheduled=2)


def two_waiters(lib):
    """A helper waits beside the caller, which joins it before it returns. Both are woken."""
    mwait = lib.enter_scope(1)
    task = (lib.Completer(mwait), lib.new_results(1), 0, 1)
    worker = threading.Thread(target=lib.Complete, args=task, name="worker 0")
    helper = threading.Thread(target=lib.Wait, args=(mwait,), name="helper")
    worker.start()
    helper.start()
    lib.Wait(mwait)
    helper.join()
    lib.leave_scope(mwait)
    worker.join()
    assert lib.still_alive() == 0, "the MultiWait was never destroyed"


def two_tensors(lib):
    """The caller schedules two tasks, waits for both, and returns."""
    _transfer(lib, [1, 2], scheduled=2)
