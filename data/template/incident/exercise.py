"""What a fix must survive. Each public function is a scenario, and learners see its docstring."""

import threading


def _seats_sold(lib, seats):
    lib.add_seats(seats)
    answers = []
    customers = [
        threading.Thread(target=lambda: answers.append(lib.book()), name=name)
        for name in ("first", "second")
    ]
    for customer in customers:
        customer.start()
    for customer in customers:
        customer.join()
    assert lib.seats_left() == seats - sum(answers), "the count disagrees with the answers"
    return sum(answers)


def last_seat(lib):
    """Two customers want the last seat, and exactly one gets it."""
    assert _seats_sold(lib, 1) == 1, "one seat should be sold"


def room_for_both(lib):
    """With two seats, neither customer is refused."""
    assert _seats_sold(lib, 2) == 2, "two seats should be sold"
