"""Steps that change the rules for what follows: a fork, an exit, an unload or a timeout."""

from kit.trace.steps import Action, Step

_NAMES = {
    Action.FORK: "fork",
    Action.RESUME: "back in the parent",
    Action.EXIT: "exit",
    Action.UNLOAD: "unloaded",
    Action.TIME_OUT: "timeout",
}


def milestone(step: Step) -> str | None:
    for effect in step.effects:
        if effect.action in _NAMES:
            return _NAMES[effect.action]
        if effect.action is Action.CALL and effect.target == "exit()":
            return "exit begins"
    return None
