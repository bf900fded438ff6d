"""Which files are refused before any search: those that run nothing, and those too large."""

import pytest

from kit.base.errors import KitError
from kit.program.from_files import subject_from_files
from kit.program.source.languages import MOST_STATEMENTS
from kit.program.source.python.parse import MOST_TOKENS
from kit.program.source.snippet import Snippet

MAIN = "def main(): assert False\n"


@pytest.fixture
def subject(tmp_path):
    def read(text, name="a.py"):
        (tmp_path / name).write_text(text)
        return subject_from_files([tmp_path / name], [], hold_gil=False)

    return read


@pytest.mark.parametrize(
    "text",
    [
        *("", " \n\n", "\ufeff", "# later\n", '"""Later."""', "pass", "...", "1 + 1"),
        "import threading\nfrom os import path",
        "N = 2\nM: int = N * 2\nN += 1\nNAMES = ['a', 'b']\ndel M\ntype T = int",
        "try:\n    import numpy\nexcept ImportError:\n    numpy = None",
        "if __name__ == '__main__':\n    pass",
        MAIN + "if __name__ == '__main__':\n    main",
        MAIN + "alias = main\nTABLE = {'main': main}",
        MAIN + "import threading\nlock = threading.Lock()",
        "import sys\nif sys.platform.startswith('linux'):\n    " + MAIN,
        "import sys\nsys.path.insert(0, '..')\ndef test_it(): assert False",
        "import logging\nlogging.basicConfig()\n" + MAIN,
        "import functools\n@functools.cache\n" + MAIN,
    ],
)
def test_a_script_that_runs_nothing_is_refused(subject, text):
    with pytest.raises(KitError, match="so there is nothing to check"):
        subject(text)


@pytest.mark.parametrize(
    "text",
    [
        *("assert 1 == 2", "raise SystemExit(1)", "while True: pass"),
        "import tally\ntotal = tally.run()",
        MAIN + "if __name__ == '__main__':\n    main()",
        MAIN + "try:\n    result = main()\nfinally:\n    pass",
        MAIN + "if main():\n    pass",
        MAIN + "import logging\nlogging.info(main())",
        "import atexit\n@atexit.register\n" + MAIN,
        "def run(f): f()\n@run\n" + MAIN,
        "import unittest\nclass Test(unittest.TestCase): pass\nunittest.main()",
    ],
)
def test_a_script_that_runs_something_is_taken(subject, text):
    assert subject(text).python.text == text


@pytest.mark.parametrize(
    ("name", "line", "most", "limit"),
    [
        ("a.c", "int n;\n", MOST_STATEMENTS, "20,000 statements"),
        ("a.c", "void f(void) {}\n", MOST_STATEMENTS, "20,000 statements"),
        ("a.py", "assert n\n", MOST_TOKENS // 2, "50,000 tokens"),
    ],
)
def test_code_has_a_limit_of_its_own(subject, name, line, most, limit):
    subject(line * most, name)
    with pytest.raises(KitError, match=f"{name} is over the limit of {limit}"):
        subject(line * (most + 1), name)
    with pytest.raises(KitError, match=f"more.* is over the limit of {limit}"):
        Snippet(line, name).variant(line * (most + 1), f"more{name}")


@pytest.mark.parametrize("whole", ["return {} n;", "int t[] = {{ {} }};"])
def test_one_huge_statement_counts_as_many(subject, whole):
    body = whole.format("n, " * MOST_STATEMENTS)
    with pytest.raises(KitError, match="over the limit of 20,000 statements"):
        subject(f"int n; int main(void) {{ {body} }}", "a.c")


def test_comments_and_data_are_not_code(subject):
    many = 2 * max(MOST_STATEMENTS, MOST_TOKENS)
    assert subject(
        f'// {";" * many}\nchar *s = "{";" * many}", t[] = {{{"1," * many}}};', "a.c"
    ).snippet
    assert subject(f"# {'a ' * many}\nassert '{'a ' * many}'").python
