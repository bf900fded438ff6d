"""Every outcome that RC11 allows, by trying each rf and each mo against the axioms.

A candidate grows by one step of any thread. Its read takes any write that is there already, which
gives just the graphs where sb and rf form no cycle. Its write takes any place in mo. More events
only add to each relation, so a candidate that breaks an axiom is dropped at once.
"""

from typing import NamedTuple

from tests.conformance.weak.axioms import Graph, is_consistent
from tests.conformance.weak.language import (
    ACQ_REL,
    ACQUIRE,
    RELEASE,
    SEQ_CST,
    VARIABLES,
    Step,
    Thread,
    endings,
)
from tests.conformance.weak.relations import MOST_EVENTS, pair


class Candidate(NamedTuple):
    threads: tuple
    events: tuple  # of each thread. An event's number does not depend on when it was added
    graph: Graph
    uses: frozenset  # of (place, event)
    writes: frozenset  # of (place, its writes in mo, each an event and a value)


def initial(program):
    calls = (step for code in program for step in code if isinstance(step, Step) and step.call)
    places = sorted({*VARIABLES, *(step.place for step in calls)})
    # The initial writes need no sb: each stays first in mo, so no edge ever leads to one.
    every = sum(pair(event, event) for event in range(len(places)))
    return Candidate(
        tuple(map(Thread, program)),
        ((),) * len(program),
        Graph(writes=every, loc=every),
        frozenset((place, event) for event, place in enumerate(places)),
        frozenset((place, ((event, 0),)) for event, place in enumerate(places)),
    )


def with_event(candidate, index, kind, place, order):
    """`kind` names the set that it joins. Returns the event too."""
    threads, events, g, uses, writes = candidate
    event = len(writes) + index + len(threads) * len(events[index])
    assert event < MOST_EVENTS
    itself = pair(event, event)
    if place:
        uses |= {(place, event)}
    peers = (other for where, other in uses if where == place)
    g = g._replace(
        **{kind: getattr(g, kind) | itself},
        acquires=g.acquires | itself * (kind != "writes" and order in (ACQUIRE, ACQ_REL, SEQ_CST)),
        releases=g.releases | itself * (kind != "reads" and order in (RELEASE, ACQ_REL, SEQ_CST)),
        sc=g.sc | itself * (order == SEQ_CST),
        loc=g.loc | sum(pair(event, other) | pair(other, event) for other in peers),
        sb=g.sb | sum(pair(earlier, event) for earlier in events[index]),
    )
    events = (*events[:index], (*events[index], event), *events[index + 1 :])
    return Candidate(threads, events, g, uses, writes), event


def with_write(candidate, index, step, value, read=None):
    candidate, write = with_event(candidate, index, "writes", step.place, step.order)
    g, others = candidate.graph, dict(candidate.writes)[step.place]
    rmw = g.rmw if read is None else g.rmw | pair(read, write)
    for at in range(1, len(others) + 1):
        mo = g.mo | sum(pair(earlier, write) for earlier, _ in others[:at])
        mo |= sum(pair(write, later) for later, _ in others[at:])
        in_order = (*others[:at], (write, value), *others[at:])
        writes = candidate.writes ^ {(step.place, others), (step.place, in_order)}
        yield candidate._replace(graph=g._replace(mo=mo, rmw=rmw), writes=writes)


def extensions(candidate, index):
    thread = candidate.threads[index]
    step = thread.code[0]

    def moved_on(old):
        threads = candidate.threads
        return candidate._replace(
            threads=(*threads[:index], thread.after(old), *threads[index + 1 :])
        )

    if step.kind == "fence":
        yield with_event(moved_on(0), index, "fences", "", step.order)[0]
        return
    if step.kind == "store":
        yield from with_write(moved_on(0), index, step, thread.value_written(0))
        return
    for source, old in dict(candidate.writes)[step.place]:
        if step.waits_at(old):
            continue
        new = thread.value_written(old)
        order = step.failure_order if step.kind == "cas" and new is None else step.order
        grown, read = with_event(moved_on(old), index, "reads", step.place, order)
        g = grown.graph
        g = g._replace(rf=g.rf | pair(source, read), rf_inverse=g.rf_inverse | pair(read, source))
        grown = grown._replace(graph=g)
        yield from [grown] if new is None else with_write(grown, index, step, new, read)


def rc11_outcomes(program):
    found, candidates = set(), [initial(program)]
    while candidates:
        grown = set()
        for candidate in candidates:
            newest = {place: writes[-1][1] for place, writes in candidate.writes}
            steps = {i: thread.code[0] for i, thread in enumerate(candidate.threads) if thread.code}
            # A spin sees the newest value in the end, so only that value can keep it waiting.
            if all(step.waits_at(newest.get(step.place)) for step in steps.values()):
                found |= endings(candidate.threads, newest)
            for index in steps:
                grown.update(extensions(candidate, index))
        candidates = [each for each in grown if is_consistent(each.graph)]
    return found
