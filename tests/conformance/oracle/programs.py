"""Small random programs, as data.

A call is (operation, object, argument), and does one thing to shared state. A statement is one of:

    ("do", call)            ("note", call)  the thread remembers the result
    ("bump", variable)      a load and then a store of one more
    ("check", call)         fails if the result is 2
    ("if", call, block)     ("until", call, block)
"""

import random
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
    languages = tuple(
        "c" if kind == "c" or ("'p_" not in repr(block) and rng.random() < 0.7) else "python"
        for block in threads
    )
    return Program(seed, kind, threads, ("python",) * 3 if kind == "python" else languages)


def generate_loops(seed):
    """In C, for matching states. Little is remembered, so that many roads lead to one state."""
    rng, table = random.Random(seed), OBJECTS["c"]
    pool = {role: rng.sample(table[role], 1 + (role != "others")) for role in table}
    sizes, rounds = rng.choice([((2, 2), 2), ((1, 2), 3), ((1, 1, 1), 2), ((2, 1, 1), 1)])
    threads = tuple([s for _ in range(size) for s in _piece(rng, pool, 0)] for size in sizes)
    # A wait outside a loop acts on a spurious wake-up, and the kit then tries more than one.
    if repr(threads).count("'wait'") > repr(threads).count("('until', ('load', 'c_ready'"):
        return generate_loops(rng.getrandbits(32))._replace(seed=seed)
    return Program(seed, "c", threads, ("c",) * len(threads), rounds)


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
