"""Runs generated programs with no scheduler, pausing at random lines, the library's included."""

import gc
import json
import random
import runpy
import sys
import threading
import time

_CHANCES = (0.02, 0.05, 0.15)
_PAUSES = (0, 0, 0, 0, 0.0001, 0.0003, 0.0012)


def _tracer(rng, chance):
    def pause(frame, event, argument):
        if rng.random() < chance:
            time.sleep(rng.choice(_PAUSES))
        return pause

    return pause


def outcomes_of(program, runs):
    rng, found = random.Random(0), set()
    for _ in range(runs):
        tracer = _tracer(rng, rng.choice(_CHANCES))
        gc.set_threshold(rng.choice([1, 5, 20, 700]))
        threading.settrace(tracer)
        sys.settrace(tracer)
        found.add(program())
        sys.settrace(None)
    return sorted(found)


if __name__ == "__main__":
    programs = runpy.run_path(sys.argv[1])["PROGRAMS"]
    gc.freeze()
    print(json.dumps([outcomes_of(program, int(sys.argv[2])) for program in programs]))
