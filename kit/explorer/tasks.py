"""What the notebook asks of a worker. The engine is imported only there."""

from kit.explorer.options import Options
from kit.runtime.subject import Subject
from kit.trace.outcome import Outcome
from kit.trace.schedule import Turn


def search(subject: Subject, options: Options) -> Outcome:
    from kit.explorer.conclusions import search_outcome

    return search_outcome(subject, options)


def replay(subject: Subject, turns: list[Turn], options: Options) -> Outcome:
    from kit.explorer.conclusions import replay_outcome

    return replay_outcome(subject, turns, options)
