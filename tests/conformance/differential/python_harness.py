"""What the generated Python programs are made from. It runs with the scheduler and without."""

import collections
import functools
import gc
import logging
import queue
import threading
import time
import weakref
from concurrent import futures

SOON = 0.001


class World:
    """What a program's threads share."""


class Thing:
    def __init__(self, on_death=None):
        self.on_death = on_death

    @functools.cached_property
    def first_asker(self):
        return threading.current_thread().name


class Mortal(Thing):
    def __del__(self):
        self.on_death(threading.current_thread().name)


class Keeper(logging.Handler):
    def __init__(self):
        super().__init__()
        self.kept = []

    def emit(self, record):
        self.kept.append(record.getMessage())


def attempt(call):
    try:
        return call()
    except Exception as error:
        return type(error).__name__


def holding(lock, take, inside):
    if not take():
        return "busy"
    try:
        return attempt(inside)
    finally:
        lock.release()


def count_up(world):
    world.count += 1
    return world.count


def add_to(world, key):
    world.counter += collections.Counter(key)
    return world.counter[key]


def in_cycle(on_death):
    thing = Mortal(on_death)
    thing.itself = thing


def use_then_drop(owners):
    thing = owners.pop()
    return thing.on_death is None


def is_within(seconds, call):
    deadline = time.monotonic() + seconds
    attempt(call)
    return time.monotonic() < deadline


def numbers_of(world, some):
    return [world.futures.index(each) for each in some]


def logger_with(handler):
    logger = logging.Logger("generated", logging.INFO)
    logger.addHandler(handler)
    return logger


def started(target):
    thread = threading.Thread(target=target, name="helper")
    thread.start()
    return thread


def run(calls, at_the_end):
    """The first list of calls is the main thread's. Returns what each call gave."""
    results = [[] for _ in calls]

    def make(index):
        for call in calls[index]:
            results[index].append(attempt(call))

    threads = [
        threading.Thread(target=make, args=(index,), name=f"thread {index}")
        for index in range(1, len(calls))
    ]
    for thread in threads:
        thread.start()
    make(0)
    for thread in threads:
        thread.join()
    return repr((results, [attempt(call) for call in at_the_end]))


USED_BY_PROGRAMS = (futures, gc, queue, weakref)
