"""What a mended future must survive."""

import threading
import weakref


class _Reply:
    def device(self):
        return 1


def _complete(work, argument):
    completer = threading.Thread(target=work, args=(argument,), name="completer")
    completer.start()
    return completer


def ownership(lib):
    """The future keeps its value alive, once the caller and a reader have dropped it."""
    reply = _Reply()
    watched = weakref.ref(reply)
    lib.set_result(reply)
    del reply
    assert watched() is not None, "set_result took no reference to the value"
    lib.get_value()
    assert watched() is not None, "get_value gave away the future's own reference"


def many_callbacks(lib):
    """Two callbacks are added in time, and one too late, which adds another. Each runs once."""
    seen = []
    lib.add_done_callback(lambda: seen.append("first"))
    lib.add_done_callback(lambda: seen.append("second"))
    assert not seen, "a callback ran before the future was complete"
    lib.set_result(_Reply())
    lib.add_done_callback(lambda: lib.add_done_callback(lambda: seen.append("late")))
    assert sorted(seen) == ["first", "late", "second"], f"the callbacks that ran were {seen}"


def callback(lib):
    """A callback is added while an object arrives. It runs once, and finds everything in place."""
    reply, seen = _Reply(), []
    completer = _complete(lib.set_result, reply)
    lib.add_done_callback(lambda: seen.append(lib.done() and lib.wait_for_value()))
    completer.join()
    assert seen == [1], f"the callback saw {seen}"


def peek(lib):
    """A thread looks at the value while an object arrives."""
    reply = _Reply()
    completer = _complete(lib.set_result, reply)
    early = lib.get_value()
    assert early is None or (early is reply and lib.done()), "the value was there too soon"
    completer.join()
    assert lib.get_value() is reply, "the value was lost"


def late_peek(lib):
    """A thread looks at a completed future while another is using it. The value is there."""
    reply = _Reply()
    lib.set_result(reply)
    other = threading.Thread(target=lib.wait_for_value, name="waiter")
    other.start()
    assert lib.get_value() is reply, "the future is complete, but gave no value"
    other.join()


def two_readers(lib):
    """Two threads take the value of a completed future. Both get it."""
    reply, seen = _Reply(), []
    lib.set_result(reply)
    other = threading.Thread(target=lambda: seen.append(lib.get_value()), name="reader")
    other.start()
    mine = lib.get_value()
    other.join()
    assert [mine, *seen] == [reply, reply], "the future is complete, but gave no value"


def same_callback(lib):
    """Two threads add the same function as a callback. It runs once for each."""
    seen = []
    # With references to spare, a race on their count is reported as one, and frees nothing.
    notes = [lambda: seen.append("called")] * 16
    other = threading.Thread(target=lib.add_done_callback, args=(notes[0],), name="adder")
    other.start()
    lib.add_done_callback(notes[1])
    other.join()
    lib.set_tensor(2)
    assert len(seen) == 2, f"the callback ran {len(seen)} times"


def tensor(lib):
    """A plain tensor arrives while a callback is added."""
    seen = []
    completer = _complete(lib.set_tensor, 2)
    lib.add_done_callback(lambda: seen.append("called"))
    completer.join()
    assert lib.wait_for_value() == 2, "the waiter was told the wrong device"
    assert seen == ["called"], f"the callback ran {len(seen)} times"


def two_waiters(lib):
    """Two threads wait while a tensor arrives. Both wake, and learn its device."""
    assert lib.tell_two_waiters(2), "a waiter was told the wrong device"


def slow_callback(lib):
    """A callback goes on until a waiter has finished, so the waiter must be woken first."""
    other = threading.Thread(target=lib.wait_for_value, name="waiter")
    lib.add_done_callback(other.join)
    other.start()
    lib.set_tensor(2)


def waiter(lib):
    """A thread waits while an object arrives, and learns its device."""
    completer = _complete(lib.set_result, _Reply())
    assert lib.wait_for_value() == 1, "the waiter was told the wrong device"
    completer.join()
