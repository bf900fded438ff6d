"""What a trace says of an event on a thread, a lock or a heap block."""

from kit.engine.narrate import sentences
from kit.engine.narrate.journal import Entry
from kit.engine.narrate.names import Names
from kit.engine.protocol.exchange import Event, GateKind
from kit.trace.steps import Action, Effect

_VANISHING = {1: "killed by the exit", 2: "not copied by the fork"}
_ON_AN_OBJECT = {
    Event.LOCK: Action.LOCK,
    Event.UNLOCK: Action.UNLOCK,
    Event.SHARE: Action.LOCK,
    Event.UNSHARE: Action.UNLOCK,
    Event.POST: Action.POST,
    Event.FIND_BUSY: Action.FIND_BUSY,
    Event.WAIT: Action.WAIT,
    Event.SET: Action.SET,
    Event.CLEAR: Action.CLEAR,
    Event.PASS: Action.PASS,
    Event.UNLOAD: Action.UNLOAD,
}


def effect_of(entry: Entry, names: Names) -> Effect | None:
    event, address = entry.event, entry.address
    if action := _ON_AN_OBJECT.get(event):
        depth = sentences.nesting(entry.value, is_locking=action is Action.LOCK)
        remark = "for reading" if event is Event.SHARE else entry.data.decode()
        remarks = ", ".join(filter(None, (remark, depth)))
        return Effect(action, names.target(address), remarks or None)
    match event:
        case Event.SPAWN | Event.JOIN:
            return Effect(Action[event.name], names.threads[address])
        case Event.END if entry.value:
            return Effect(Action.VANISH, "", _VANISHING[entry.value])
        case Event.END:
            return Effect(Action.END)
        case Event.WAKE:
            return Effect(Action.WAKE, names.target(address), "spuriously" * entry.value or None)
        case Event.TIME_OUT:
            return Effect(Action.TIME_OUT, names.target(address, GateKind(entry.value)))
        case Event.SIGNAL:
            woken = " and ".join(names.threads[thread] for thread in entry.data)
            return Effect(Action.SIGNAL, names.target(address), woken or None)
        case Event.SLEEP:
            return Effect(Action.SLEEP, "", entry.data.decode() or sentences.duration(entry.value))
        case Event.ALLOCATE | Event.FREE if not names.is_plumbing(entry):
            return Effect(Action[event.name], names.block(address))
    return None
