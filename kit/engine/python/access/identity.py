"""Notices when a pool's task asks which thread it is on, so that the answer starts to vary."""

from kit.engine.c.scheduler import need, scheduler
from kit.engine.protocol.exchange import Feature

interchangeable: set[int] = set()
"""The workers to which tasks were given in one way only."""


def ask() -> None:
    if interchangeable and scheduler.current_thread() in interchangeable:
        need(Feature.WORKERS)
