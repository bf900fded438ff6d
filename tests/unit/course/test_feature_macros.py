"""An answer may ask the system's headers for more, and may still define no other macro."""

import pytest

import kit
from kit.course.grading.rules import objections
from kit.program.compile.build import require_it_compiles
from kit.trace.source import Source

PLAIN = "#include <pthread.h>\nvoid take(void) {}\n"
TAKE = "pthread_mutex_t m = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;\nvoid take(void) { (void)m; }\n"


def refusal(text, base=PLAIN):
    found = objections(Source("answer.c", "c", text), kit.Snippet(base), ["take"])
    return "\n".join(map(str, found))


@pytest.mark.parametrize("base", [PLAIN, f"#define _GNU_SOURCE\n{PLAIN}"])
@pytest.mark.parametrize(
    "lines",
    [
        "#define _GNU_SOURCE",
        "#define _POSIX_C_SOURCE 200809L\n#  define _GNU_SOURCE 1 // for the _NP names",
        "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif",
    ],
)
def test_a_feature_request_is_allowed_and_takes_effect(base, lines):
    answer = f"{lines}\n#include <pthread.h>\n{TAKE}"
    assert not refusal(answer, base)
    require_it_compiles(kit.Snippet(base).variant(answer))


@pytest.mark.parametrize(
    ("text", "objection"),
    [
        ("#define NDEBUG", "1: a macro"),
        ("#define _GNU_SOURCE return", "1: a macro"),
        ("#define _GNU_SOURCE(x)", "1: a macro"),
        ("#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#define NDEBUG\n#endif", "3: a macro"),
        ("#define _GNU_SOURCE\n[ _GNU_SOURCE [gnu::naked]] void take() {}", "2: _GNU_SOURCE could"),
    ],
)
def test_it_opens_no_other_door(text, objection):
    assert objection in refusal(text)


def test_only_a_constant_is_sent_to_an_enum():
    assert "write enum" in refusal("#define LIMIT 4")
    assert "enum" not in refusal("#define NDEBUG\n#define LOCK(m) take(m)\n#pragma once")
