"""Writes a batch of programs as one C file. The number at SELECTOR says which of them runs."""

from textwrap import indent

from tests.conformance.oracle.sources import SELECTOR
from tests.conformance.weak.language import START, If

HEAD = """\
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
static atomic_int x, y, z;
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER, n = PTHREAD_MUTEX_INITIALIZER;
static pthread_t child;
static struct log { int count, values[8]; } logs[4];
static int note(struct log *log, int value) { return log->values[log->count++] = value; }
struct program { int count, started_by_main; void *(*bodies[4])(void *); };
"""
MAIN = """
int main(void) {
    const struct program *program = &programs[*(int *)%d];
    pthread_t threads[4];
    for (int i = 0; i < program->started_by_main; i++)
        pthread_create(&threads[i], 0, program->bodies[i], &logs[i]);
    for (int i = 0; i < program->started_by_main; i++) pthread_join(threads[i], 0);
    for (int i = 0; i < program->count; i++)
        for (int j = 0; j < logs[i].count; j++) printf("%%d ", logs[i].values[j]);
    printf("%%d %%d %%d", x, y, z);
}
"""
ATOMICS = {
    "load": "atomic_load_explicit(&{place}, {order})",
    "store": "atomic_store_explicit(&{place}, {value}, {order})",
    "exchange": "atomic_exchange_explicit(&{place}, {value}, {order})",
    "add": "atomic_fetch_add_explicit(&{place}, {value}, {order})",
    "cas": "atomic_compare_exchange_strong_explicit(&{place}, &old, {value}, {order}, {failure})",
    "fence": "atomic_thread_fence({order})",
}
CALLS = {
    "lock": "pthread_mutex_lock(&{place});\n",
    "unlock": "pthread_mutex_unlock(&{place});\n",
    "create": "pthread_create(&child, 0, {child});\n",
    "join": "pthread_join(child, 0);\n",
    "start": "",
    "end": "",
}


def atomic(step):
    return ATOMICS[step.kind].format(
        place=step.place,
        value=f"last + {step.value}" if step.adds_last_read else step.value,
        order=f"memory_order_{step.order}",
        failure=f"memory_order_{step.failure_order}",
    )


def statement(step, child):
    if isinstance(step, If):
        return f"if (last == {step.last_read}) {{\n{block(step.body, child)}}}\n"
    if step.call:
        return CALLS[step.call].format(place=step.place, child=child)
    call = atomic(step)
    if step.or_else:
        loop = f"while (!(old = {call}) &&\n       !(other = {atomic(step.or_else)})) {{}}\n"
        return f"{loop}last = note(log, old);\nif (!old) last = note(log, other);\n"
    if step.kind == "cas":
        reset = f"old = {step.expected};"
        attempt = f"while (!{call}) {reset}" if step.spins else f"{call};"
        return f"{reset}\n{attempt}\nlast = note(log, old);\n"
    if step.spins:
        waits = f"== {step.value}" if step.kind == "exchange" else f"< {step.expected}"
        return f"while ((old = {call}) {waits}) {{}}\nlast = note(log, old);\n"
    return f"last = note(log, {call});\n" if step.reads else f"{call};\n"


def block(code, child):
    return indent("".join(statement(step, child) for step in code), "    ")


def functions(program, name="thread"):
    """The last comes first, since another may start it."""
    child = f"{name}_{len(program) - 1}, &logs[{len(program) - 1}]"
    return "".join(
        f"static void *{name}_{index}(void *log) {{\n    int last = 0, old = 0, other = 0;\n"
        f"{block(program[index], child)}    return 0;\n}}\n"
        for index in (len(program) - 1, *range(len(program) - 1))
    )


def batch_source(programs):
    source, rows = HEAD, ""
    for number, program in enumerate(programs):
        source += functions(program, f"thread_{number}")
        bodies = ", ".join(f"thread_{number}_{index}" for index in range(len(program)))
        rows += f"{{{len(program)}, {sum(START not in code for code in program)}, {{{bodies}}}}},\n"
    return f"{source}static const struct program programs[] = {{\n{rows}}};\n{MAIN % SELECTOR}"
