import pytest
from IPython.core.interactiveshell import InteractiveShell

from kit.api.magic import register
from kit.base.errors import KitError


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    register(shell)
    shell.run_cell("%%c base\nint f(void) { return 1; }").raise_error()
    yield shell
    InteractiveShell.clear_instance()


def test_a_cell_is_a_snippet_numbered_as_the_cell_is(shell):
    assert repr(shell.user_ns["base"].show("f")) == "2  int f(void) { return 1; }"


def test_the_base_is_any_expression(shell):
    shell.run_cell("%%c fix {'a b': base}['a b']\n\nint f(void) { return 2; }").raise_error()
    assert "fix.c:3   + int f(void) { return 2; }" in repr(shell.user_ns["fix"].diff())


def test_an_error_names_the_cells_line_and_unbinds_the_stale_version(shell):
    shell.run_cell("%%c fix base\nint n;").raise_error()
    with pytest.raises(KitError, match=r"fix\.c:4: error: .*nope"):
        shell.run_cell("%%c fix base\n\nint f(void) {\n  return nope;\n}").raise_error()
    assert "fix" not in shell.user_ns


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Write `%%c NAME`"),
        ("a.c", "not a Python name"),
        ("fix absent", "Cannot evaluate absent: NameError"),
        ("fix 3", "not a Snippet"),
    ],
)
def test_a_bad_first_line_is_explained(shell, line, message):
    with pytest.raises(KitError, match=message):
        shell.run_cell(f"%%c {line}\nint n;").raise_error()
