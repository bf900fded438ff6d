"""The programs under comparison, and what one thread does with the values that it reads.

An outcome is what each thread read, thread by thread, and then the final values of the variables.
"""

from typing import NamedTuple

VARIABLES = ("x", "y", "z")
RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST = ORDERS = (
    "relaxed",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
)
HANG = "hang"  # the outcome of an execution in which some thread waits for good


class Step(NamedTuple):
    kind: str  # load, store, exchange, add, cas or fence
    place: str = ""
    order: str = RELAXED
    value: int = 0
    adds_last_read: bool = False
    expected: int = 0  # the value that a cas replaces, or the least that ends a load's spin
    failure_order: str = RELAXED
    spins: bool = False
    or_else: "Step | None" = None  # with it, a load is a spin that ends when either is not zero
    also_watches: str = ""  # for such a second load, the place of the first
    call: str = ""  # the pthread event that it stands for, on a place of its own

    @property
    def reads(self):
        return self.kind not in ("store", "fence")

    def waits_at(self, old):
        """Only a spin's last pass counts: an execution is still allowed without the idle ones."""
        if self.kind == "exchange":
            return self.spins and old == self.value
        return self.spins and (old != self.expected if self.kind == "cas" else old < self.expected)


class If(NamedTuple):
    last_read: int
    body: tuple


class Thread(NamedTuple):
    code: tuple
    values_read: tuple = ()

    @property
    def last_read(self):
        return self.values_read[-1] if self.values_read else 0

    def value_written(self, old):
        """By its next step, if that finds `old`. None if it writes nothing."""
        step = self.code[0]
        if step.kind in ("load", "fence") or (step.kind == "cas" and old != step.expected):
            return None
        return step.value + step.adds_last_read * self.last_read + (step.kind == "add") * old

    def after(self, old):
        step, *code = self.code
        values = (*self.values_read, old) if step.reads and not step.call else self.values_read
        if step.or_else and not old:
            code.insert(0, step.or_else._replace(spins=True, expected=1, also_watches=step.place))
        while code and isinstance(branch := code[0], If):
            code[:1] = branch.body if values[-1] == branch.last_read else ()
        return Thread(tuple(code), values)


def endings(threads, final_values):
    """The outcome where no thread can move, unless a spin would end on its next pass."""
    if waiting := [thread.code[0] for thread in threads if thread.code]:
        return set() if any(final_values.get(step.also_watches) for step in waiting) else {HANG}
    values_read = (value for thread in threads for value in thread.values_read)
    return {(*values_read, *(final_values.get(name, 0) for name in VARIABLES))}


def locked(mutex, *code):
    lock = Step("cas", mutex, ACQUIRE, 1, spins=True, call="lock")
    return (lock, *code, Step("store", mutex, RELEASE, 0, call="unlock"))


# One thread may start and join the last. `main` starts and joins the rest, which needs no events,
# since it touches no variable until all have ended.
CREATE = Step("store", "created", RELEASE, 1, call="create")
START = Step("load", "created", ACQUIRE, expected=1, spins=True, call="start")
END = Step("store", "ended", RELEASE, 1, call="end")
JOIN = Step("load", "ended", ACQUIRE, expected=1, spins=True, call="join")
