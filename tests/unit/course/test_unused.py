import re

import pytest

import kit
from kit.course.grading.unused import unused_definitions

BASES = {
    "c": "int stop_flag;\nvoid start(void) {}\nvoid stop(void) {}",
    "cpp": "int stop_flag;\nvoid start() {}\nvoid stop() {}",
    "py": "stop_flag = 0\ndef start(): pass\ndef stop(): pass",
}


@pytest.mark.parametrize(
    ("language", "text", "found"),
    [
        ("c", "void stpo(void);\nvoid stpo(void) { stpo(); }", ["stpo stop"]),
        ("c", "void aid(void) {}\nvoid STOP(void) { aid(); }", ["STOP stop"]),
        ("c", "_Atomic int stop_flg;\nint spare;", ["stop_flg stop_flag", "spare"]),
        ("c", "void aid(void) {}\nvoid stop(void) { aid(); }", []),
        (
            "c",
            "enum { ON, OFF };\nstruct a { int n; };\nvoid stop(void) { struct a b = {ON}; }",
            [],
        ),
        ("c", "__attribute__((constructor)) void early(void) {}", []),
        ("c", "#define _GNU_SOURCE\nvoid stop(void) {}", []),
        ("c", "void drain(void) {}", []),
        ("c", "void drian(void) {}", ["drian drain"]),
        ("cpp", "static void strat() {}", ["strat start"]),
        ("cpp", "struct Guard { ~Guard(); };\nGuard::~Guard() {}\nvoid stop() { Guard g; }", []),
        ("py", "def stpo():\n    pass\n# stpo\nstop_flag = 'stpo'", ["stpo stop"]),
        ("py", "class Strt: pass", ["Strt start"]),
        ("py", "import os\ndef aid(): pass\nos.register_at_fork(before=aid)", []),
        ("py", "def aid(): return 1\ndef stop(): return 4 // aid()", []),
    ],
)
def test_what_nothing_uses_is_named_with_the_nearest_replaceable_name(language, text, found):
    base = kit.Snippet(BASES[language], f"base.{language}")
    answer = base.variant(text, f"answer.{language}")
    sentences = unused_definitions(base, answer, ["start", "stop", "stop_flag"], "lib.drain()")
    assert [" ".join(re.findall(r"(?:Your|define is) (\w+)", each)) for each in sentences] == found
