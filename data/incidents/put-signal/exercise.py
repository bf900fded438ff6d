"""What a fix of the put-signal hang must survive. Each signal adds a different power of ten."""

import threading

_NOTHING, _SIGNAL, _FETCH_ADD, _ACK = 0, 1, 2, 4  # of Kind, in network.h


def _side_by_side(work, *names):
    threads = [threading.Thread(target=work, args=(n,), name=name) for n, name in enumerate(names)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _expect(lib, pe, expected):
    total = lib.counter_of(pe)
    assert total == expected, f"PE {pe}'s counter is {total}, not {expected}"


def signals(lib):
    """Each PE sends two signals through one slot. Once acknowledged, they must have been added."""

    def exchange(pe):
        lib.put_signal(pe, 1)
        lib.put_signal(pe, 10)
        lib.finish(pe, 2)
        _expect(lib, 1 - pe, 11)

    lib.open_network(1, 2)
    _side_by_side(exchange, "pe0", "pe1")


def two_pollers(lib):
    """Two threads of PE 1 poll at once, and two signals are waiting."""
    lib.open_network(2, 2)
    lib.put_signal(0, 1)
    lib.put_signal(0, 10)
    _side_by_side(lambda _: lib.progress(1), "host", "proxy")
    lib.finish(1, 2)
    _expect(lib, 1, 11)


def signal_and_fetch(lib):
    """One thread of PE 1 performs a signal while another performs a fetch_add."""
    lib.open_network(3, 2)
    lib.put_signal(0, 1)
    lib.fetch_add(0, 10)
    _side_by_side(lambda _: lib.progress(1), "host", "proxy")
    lib.finish(1, 2)
    lib.finish(0, 0)
    _expect(lib, 1, 11)
    assert lib.fetched_by(0) in (0, 1)


def one_buffer(lib):
    """Three signals share one receive buffer, which is refilled as soon as it is posted."""
    lib.open_network(3, 1)
    for value in (1, 10, 100):
        lib.put_signal(0, value)
    lib.finish(1, 3)
    lib.finish(0, 0)
    _expect(lib, 1, 111)


def burst(lib):
    """Four signals find PE 1 with no slot. Each is acknowledged once, and no slot is made up."""
    lib.open_network(1, 4)
    for value in (1, 10, 100, 1000):  # PE 0 is played by hand, to see what reaches its card
        lib.fi_send(0, _SIGNAL, value)
        lib.fi_cq_read(0)
        lib.putToSend(0)
    lib.fi_send(1, _SIGNAL, 0)
    lib.finish(1, 4)
    _expect(lib, 1, 1111)

    acknowledgements = 0
    while (kind := lib.fi_cq_read(0).kind) != _NOTHING:
        acknowledgements += kind == _ACK
    assert acknowledgements == 4, f"PE 0 got {acknowledgements} acknowledgements, not 4"

    for _ in range(5):  # one for each message that PE 1 has sent
        lib.progress(1)
    slots = sum(lib.fi_send(1, _ACK, 0) == 0 for _ in range(2))
    assert slots == 1, f"PE 1 began with one send slot, and ends with {'more' if slots else 'none'}"


def signal_during_fetch(lib):
    """The reply to a fetch_add finds no slot, and the next completion is a signal."""
    lib.open_network(1, 2)
    lib.fetch_add(0, 1)
    lib.put_signal(0, 10)
    lib.put_signal(1, 100)
    _side_by_side(lambda pe: lib.finish(pe, 1 + pe), "pe0", "pe1")
    _expect(lib, 0, 100)
    _expect(lib, 1, 11)


def sender_and_poller(lib):
    """One thread of PE 1 retries a signal of its own, and so reads completions beside a poller."""
    lib.open_network(2, 3)
    lib.put_signal(0, 1)
    lib.put_signal(0, 10)
    for _ in range(2):  # takes PE 1's slots, whose completions queue up behind the signals
        lib.fi_send(1, _ACK, 0)
    calls = (lambda: lib.put_signal(1, 100), lambda: lib.progress(1))
    _side_by_side(lambda n: calls[n](), "host", "proxy")
    lib.progress(1)
    _expect(lib, 1, 11)


def lock_outlasts_a_retry(lib):
    """Two threads poll. One meets a signal in a retry, and has more fetch_adds to perform."""
    lib.open_network(1, 4)
    for kind, value in ((_FETCH_ADD, 1), (_FETCH_ADD, 10), (_SIGNAL, 100), (_FETCH_ADD, 1000)):
        lib.fi_send(0, kind, value)
        lib.putToSend(0)
    lib.putToRecv(1, lib.fi_cq_read(1).op)  # the first is already queued
    _side_by_side(lambda _: lib.progress(1), "host", "proxy")
    lib.finish(1, 4)
    _expect(lib, 1, 1111)
