import json
import shlex
import shutil
import subprocess

import pytest

from kit import KitError
from kit.cli import main
from kit.program.project import units_for
from tests.support.places import PROGRAMS


@pytest.mark.slow
@pytest.mark.usefixtures("usual_cache")
def test_checks_each_test_of_a_cmake_project_with_the_sources_that_it_needs(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(shutil.copytree(PROGRAMS / "cmake-project", tmp_path / "our project"))

    def configure(*options):
        usual = ("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_BUILD_TYPE=Release")
        subprocess.run(["cmake", "-B", "build", *usual, *options], check=True, capture_output=True)

    def check(*words):
        return main(["check", *words]), *capsys.readouterr()

    configure()
    status, report, sources = check("--build", "build", "tests/test_tally.cpp")
    assert (status, sources) == (1, "kit: checking test_tally.cpp, tally.cpp, limit.c\n")
    assert "tally.total() == 2" in report.splitlines()[0]
    assert check(*shlex.split(report.splitlines()[-1])[2:])[0] == 1

    status, _, sources = check("--build", "build", "tests/test_limit.cpp")
    assert (status, sources) == (0, "kit: checking test_limit.cpp, fake_limit.c, tally.cpp\n")

    configure("-DJOBS_LOCKED=ON")
    assert check("--build", "build", "tests/test_tally.cpp")[0] == 0


@pytest.fixture
def database(tmp_path):
    """Takes a target, a file, its text and its flags for each command."""

    def write(*commands):
        entries = []
        for target, name, text, *flags in commands:
            (tmp_path / name).write_text(text)
            product = f"CMakeFiles/{target}.dir/{name}.o"
            words = ["ccache", "cc", *flags, "-o", product, "-c", name]
            entries.append({"directory": str(tmp_path), "file": name, "arguments": words})
        (tmp_path / "compile_commands.json").write_text(json.dumps(entries))

    return write


TEST = ("test", "test.c", "int size(void);\nint main(void) { return size(); }\n")
SIZE = "extern int base;\nint size(void) { return base + N; }\n"
BASE = ("base", "base.c", "int base = 1;\n")


def test_follows_variables_too_and_skips_what_it_does_not_need(database, tmp_path):
    broken = ("other", "other.c", "int base; syntax error", "-fopenmp")
    database(TEST, ("lib", "size.c", SIZE, "-DN=1", "-Iabsent", "-O2"), broken, BASE)
    units = units_for([tmp_path / "test.c"], tmp_path, flags=["-DMORE"])
    assert [(unit.path.name, unit.flags) for unit in units] == [
        ("test.c", ("-DMORE",)),
        ("size.c", ("-DN=1", "-DMORE")),
        ("base.c", ("-DMORE",)),
    ]


def test_does_not_guess_between_two_builds_of_a_source(database, tmp_path):
    database(TEST, ("small", "size.c", SIZE, "-DN=1"), ("large", "size.c", SIZE, "-DN=9"), BASE)
    with pytest.raises(KitError, match=r"'size' could come from size.c in small or .* in large"):
        units_for([tmp_path / "test.c"], tmp_path)
    assert units_for([tmp_path / "test.c"], tmp_path, ["large"])[1].flags == ("-DN=9",)
    with pytest.raises(KitError, match=r"no target huge\. It has base, large, small, test"):
        units_for([tmp_path / "test.c"], tmp_path, ["huge"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "CMAKE_EXPORT_COMPILE_COMMANDS=ON"),
        ("[{", "not a list of compile commands"),
        ('{"a": 1}', "not a list of compile commands"),
        ('[{"directory": "/", "file": "a.c"}]', "not a list of compile commands"),
        ("[]", "does not list"),
    ],
)
def test_a_bad_database_gets_a_clear_error(tmp_path, text, words):
    if text:
        (tmp_path / "compile_commands.json").write_text(text)
    with pytest.raises(KitError, match=words):
        units_for([tmp_path / "test.c"], tmp_path)
