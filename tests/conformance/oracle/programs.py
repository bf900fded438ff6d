"""Small random programs, as data.

A call is (operation, object, argument), and does one thing to shared state. A statement is one of:

    ("do", call)            ("note", call)  the thread remembers the result
    ("bump", variable)      a load and then a store of one more
    ("check", call)         fails if the result is 2
    ("if", call, block)     ("until", call, block)
"""

import random
import re
from typing import NamedTuple

# The first letter of an object's name says which language has it.
OBJECTS = {
    "c": {
        "variable": ("c_x", "c_y", "c_atomic"),
        "mutex": ("c_m", "c_n"),
        "others": ("c_permits", "c_condition", "c_rw", "c_barrier", "c_atomic"),
    },
    "python": {
        "variable": ("p_attribute", "p_item", "p_key", "p_cell", "p_global"),
        "mutex": ("p_m", "p_n"),
        "others": ("p_permits", "p_condition", "p_event", "p_barrier"),
    },
}
KINDS = ("c", "python", "mixed")
IN_BOTH = ("p_item", "p_under_gil")  # a list's item, and a variable of C's


class Program(NamedTuple):
    seed: int
    kind: str
    threads: tuple  # of blocks
    languages: tuple  # what each thread is written in
    rounds: int = 1  # how often each thread runs its block


def generate(seed):
    rng, kind = random.Random(seed), KINDS[seed % 3]
    tables = OBJECTS.values() if kind == "mixed" else [OBJECTS[kind]]
    # Few objects, so that the threads meet.
    pool = {
        role: rng.sample([name for table in tables for name in table[role]], count)
        for role, count in (("variable", 2), ("mutex", 2), ("others", 1))
    }
    sizes = rng.choice([(3, 2), (3, 3), (1, 1, 1), (2, 1, 1), (2, 2, 1)])
    threads = tuple([s for _ in range(size) for s in _piece(rng, pool, 0)] for size in sizes)
    return Program(seed, kind, threads, _languages(rng, kind, threads))


def generate_loops(seed, kind="c"):
    """For matching states. Little is remembered, so that many roads lead to one state.

    In the kind "api", C gets at two of Python's variables too, and takes the GIL to do so.
    """
    rng = random.Random(seed)
    tables = [OBJECTS[kind]] if kind in OBJECTS else OBJECTS.values()
    pool = {
        role: rng.sample([name for table in tables for name in table[role]], 1 + (role != "others"))
        for role in OBJECTS["c"]
    }
    if kind == "api":
        pool["variable"] = list(IN_BOTH)
    shapes = [((2, 2), 2), ((1, 2), 3), ((1, 1, 1), 2), ((2, 1, 1), 1)]
    sizes, rounds = rng.choice(shapes if kind == "c" else [((1, 2), 2), ((1, 1), 3), ((1,) * 3, 1)])
    threads = tuple([s for _ in range(size) for s in _piece(rng, pool, 0)] for size in sizes)
    # A wait outside a loop acts on a spurious wake-up, and the kit then tries more than one.
    text = repr(threads)
    waits_once = text.count("'wait', 'c") > text.count("('until', ('load', 'c_ready'")
    # A loop that polls what C reaches through the API is no spin, so its search has no end.
    polls_api = kind == "api" and any(f"('until', ('load', '{name}'" in text for name in IN_BOTH)
    if waits_once or polls_api:
        return generate_loops(rng.getrandbits(32), kind)._replace(seed=seed)
    return Program(seed, kind, threads, _languages(rng, kind, threads), rounds)


def generate_counts(seed):
    """Python threads that mostly add to variables under locks, and now and then look or store."""
    rng = random.Random(seed)
    pool = {"variable": rng.sample(OBJECTS["python"]["variable"], rng.randint(1, 2))}

    sizes, rounds = rng.choice([((1, 1, 1), 1), ((1, 2), 1), ((1, 1), 2), ((1, 1), 3)])
    mutexes = ["p_m"] * 7 + ["p_n", None] * (sum(sizes) * rounds < 5)

    def piece():
        body = [("bump", rng.choice(pool["variable"]))]
        body = rng.choice([body, body, body * 2, _access(rng, pool), body + _access(rng, pool)])
        mutex = rng.choice(mutexes)
        return _guarded("lock", "unlock", mutex, body) if mutex else body

    threads = tuple([s for _ in range(size) for s in piece()] for size in sizes)
    return Program(seed, "python", threads, ("python",) * len(threads), rounds)


def generate_waits(seed):
    """C threads that wait in loops. A spurious wake-up matters in some, and not in others."""
    rng = random.Random(seed)
    pool = {"variable": ["c_x", rng.choice(["c_x", "c_atomic"])]}

    def sometimes(block):
        return block if rng.random() < 0.25 else []

    def locked(body):
        return _guarded(rng.choice(["lock"] * 9 + ["trylock"]), "unlock", "c_m", body)

    def waiter():
        wait = [("do", ("wait", "c_condition", 0))]
        loop = [("until", ("load", "c_ready", 0), wait)]
        take = sometimes([("do", ("store", "c_ready", 0))])
        return locked(sometimes(_access(rng, pool)) + loop + _access(rng, pool) + take)

    def waker():
        sets = locked([("do", ("store", "c_ready", 1)), *sometimes(_access(rng, pool))])
        wakes = [("do", (rng.choice(["signal", "broadcast", "broadcast"]), "c_condition", 0))]
        return sets + rng.choice([[], locked(_access(rng, pool))]) + wakes

    other = rng.choice([[], [waiter()], [waker()], [locked(_access(rng, pool))]])
    threads = (waiter(), waker(), *other)
    return Program(seed, "c", threads, ("c",) * len(threads), 1 if other else rng.randint(1, 2))


def _languages(rng, kind, threads):
    def language(block):
        names = set(re.findall(r"p_\w+", repr(block))) - set(IN_BOTH if kind == "api" else ())
        return "c" if kind == "c" or (not names and rng.random() < 0.7) else "python"

    return ("python",) * 3 if kind == "python" else tuple(map(language, threads))


def _access(rng, pool):
    variable, value = rng.choice(pool["variable"]), rng.randint(0, 2)
    load, store = ("load", variable, 0), ("do", ("store", variable, value))
    other = ("do", ("store", rng.choice(pool["variable"]), 1))
    choices = [("note", load), store, ("bump", variable), ("if", load, [other])] * 3
    return [rng.choice([*choices, ("check", load), ("check", load), ("until", load, [])])]


def _piece(rng, pool, depth):
    draw = rng.random()
    if depth == 2 or draw < 0.3 + 0.35 * depth:
        return _access(rng, pool)
    body, mutex = _piece(rng, pool, depth + 1), rng.choice(pool["mutex"])
    if draw < 0.65:
        taking = rng.choice(["lock", "lock", "lock", "trylock", "timedlock"])
        return _guarded(taking, "unlock", mutex, body)
    return _other(rng, pool["others"][0], body)


def _guarded(taking, leaving, name, body):
    held = [*body, ("do", (leaving, name, 0))]
    if taking.startswith(("try", "timed")):
        return [("if", (taking, name, 0), held)]
    return [("do", (taking, name, 0)), *held]


def _other(rng, name, body):
    def do(operation, argument=0):
        return ("do", (operation, name, argument))

    def note(operation, argument=0):
        return ("note", (operation, name, argument))

    match name[2:]:
        case "permits":
            taking = rng.choice(["take", "trytake"])
            return rng.choice([_guarded(taking, "post", name, body), [do("post")], [note(taking)]])
        case "rw":
            taking = rng.choice(["rdlock", "rdlock", "wrlock", "tryrdlock", "trywrlock"])
            if name in repr(body):  # a writer that locks again gets EDEADLK
                taking = "rdlock"
            return _guarded(taking, "rwunlock", name, body)
        case "event":
            return [rng.choice([do("set"), do("set"), do("clear"), note("is_set"), do("await")])]
        case "barrier":
            return rng.choice([[*body, do("meet")], [do("meet"), *body]])
        case "atomic":
            return [rng.choice([note("add"), note("swap", 2), note("cas", rng.randint(0, 1))])]
    mutex, ready = f"{name[0]}_m", f"{name[0]}_ready"
    waits = [("until", ("load", ready, 0), [do("wait")]), *body]
    wakes = [do(rng.choice(["signal", "broadcast"]))]
    sets = [("do", ("store", ready, 1))]
    inside = rng.choice([waits, [do("wait")], sets + wakes, sets + wakes, wakes])
    return _guarded("lock", "unlock", mutex, inside)
