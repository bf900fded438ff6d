"""Every outcome of x86-TSO, and of sequential consistency, by running a machine in every order.

The first has a buffer of stores for each thread. The second is the same machine without them.
"""

from typing import NamedTuple

from tests.conformance.weak.language import SEQ_CST, Thread, endings


class State(NamedTuple):
    threads: tuple
    buffers: tuple  # for each thread its (place, value) pairs, oldest first
    memory: frozenset = frozenset()

    def with_thread(self, index, thread, buffer):
        threads = (*self.threads[:index], thread, *self.threads[index + 1 :])
        buffers = (*self.buffers[:index], buffer, *self.buffers[index + 1 :])
        return State(threads, buffers, self.memory)

    def with_value(self, place, value):
        return self._replace(memory=frozenset((dict(self.memory) | {place: value}).items()))


def drains_on_x86(step):
    """Whether it is a locked instruction or an `mfence`. Even a cas that fails is one."""
    if step.call or step.kind in ("exchange", "add", "cas"):
        return True
    return step.kind != "load" and step.order == SEQ_CST


def following(state, drains):
    for index, (thread, buffer) in enumerate(zip(state.threads, state.buffers, strict=True)):
        if buffer:
            yield state.with_thread(index, thread, buffer[1:]).with_value(*buffer[0])
        if not thread.code:
            continue
        step = thread.code[0]
        old = dict((*state.memory, *buffer)).get(step.place, 0)
        if step.waits_at(old) or (buffer and drains(step)):
            continue
        new, after = thread.value_written(old), thread.after(old)
        if new is None:
            yield state.with_thread(index, after, buffer)
        elif drains(step):
            yield state.with_thread(index, after, buffer).with_value(step.place, new)
        else:
            yield state.with_thread(index, after, (*buffer, (step.place, new)))


def outcomes(program, drains):
    to_visit = [State(tuple(map(Thread, program)), ((),) * len(program))]
    seen, found = set(), set()
    while to_visit:
        state = to_visit.pop()
        others = set(following(state, drains))
        if not others:
            found |= endings(state.threads, dict(state.memory))
        to_visit += others - seen
        seen |= others
    return found


def tso_outcomes(program):
    return outcomes(program, drains_on_x86)


def sc_outcomes(program):
    return outcomes(program, lambda _: True)
