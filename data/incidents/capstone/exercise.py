"""What a mended future must survive."""

import threading


class _Reply:
    def device(self):
        return 1


def _complete(work, argument):
    completer = threading.Thread(target=work, args=(argument,), name="completer")
    completer.start()
    return completer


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


def waiter(lib):
    """A thread waits while an object arrives, and learns its device."""
    completer = _complete(lib.set_result, _Reply())
    assert lib.wait_for_value() == 1, "the waiter was told the wrong device"
    completer.join()


def tensor(lib):
    """A plain tensor arrives while a callback is added."""
    seen = []
    completer = _complete(lib.set_tensor, 2)
    lib.add_done_callback(lambda: seen.append("called"))
    completer.join()
    assert lib.wait_for_value() == 2, "the waiter was told the wrong device"
    assert seen == ["called"], f"the callback ran {len(seen)} times"
