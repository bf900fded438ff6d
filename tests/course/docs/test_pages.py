"""What the manual's sentences point to and name exists."""

import inspect
import io
import re
from contextlib import redirect_stdout

import pytest

import kit
from kit.base.places import DOCS, HOME, lessons
from kit.cli.arguments import parse
from kit.site.content import anchor_for
from tests.course.docs.blocks import PAGES, README, blocks, code_spans

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
FOR_JUPYTER = {"--port"}


def leads_somewhere(page, target):
    name, _, anchor = target.partition("#")
    path = page.parent / name if name else page
    if not anchor or not path.exists():
        return path.exists()
    return anchor in map(anchor_for, re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE))


def options_of(command):
    with redirect_stdout(io.StringIO()) as printed, pytest.raises(SystemExit, match=r"^0$"):
        parse([command, "--help"])
    return set(re.findall(r"--[\w-]+", printed.getvalue()))


def folders_of(tree):
    """Each line starts with a folder's name, two spaces further in than its parent's."""
    path = []
    for indent, name in re.findall(r"^( *)(\S+)", tree, re.MULTILINE):
        path[len(indent) // 2 :] = [name]
        yield HOME.joinpath(*path)


def holds_code(folder):
    return any(path.suffix in (".py", ".c") for path in folder.glob("*"))


@every_page
def test_every_local_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    assert [target for target in targets if not leads_somewhere(page, target)] == []


@every_page
def test_every_path_of_the_checkout_exists(page):
    paths = [span for span in code_spans(page) if re.fullmatch(r"(kit|tests)/[\w./]+", span)]
    assert [path for path in paths if not (HOME / path).exists()] == []


def test_every_tree_shows_the_folders_that_there_are():
    trees = [block.text for page in PAGES for block in blocks(page) if block.language == "tree"]
    assert trees
    for root, *shown in map(folders_of, trees):
        opened = {root, *(folder.parent for folder in shown)}
        assert set(shown) == {each for top in opened for each in top.iterdir() if holds_code(each)}


def test_every_name_in_the_architecture_is_in_the_code():
    files = (path for path in (HOME / "kit").rglob("*") if path.suffix in (".py", ".c", ".h"))
    words = {word for path in files for word in re.findall(r"\w+", path.read_text())}
    names = re.findall(r"`(\w+)(?:\(\w*\))?`", (DOCS / "architecture.md").read_text())
    assert "take_lock" in names
    assert [name for name in names if name not in words] == []


@every_page
def test_every_command_has_the_options_that_it_is_given(page):
    for span in code_spans(page):
        if command := re.match(r"(?:\./run )?kit (\w+)", span):
            assert set(re.findall(r"--[\w-]+", span)) <= options_of(command[1]) | FOR_JUPYTER, span


@every_page
def test_every_call_has_the_arguments_that_it_is_given(page):
    for span in code_spans(page):
        if call := re.match(r"kit\.([\w.]+)(\(.*)?", span):
            named = kit
            for name in call[1].split("."):
                named = getattr(named, name)
            keywords = re.findall(r"[( ](\w+)=", call[2] or "")
            assert all(each in inspect.signature(named).parameters for each in keywords), span


def test_every_option_of_every_command_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    commands = (path.stem for path in HOME.glob("kit/cli/[a-z]*.py") if path.stem != "arguments")
    words = {word for each in commands for word in (f"kit {each}", *options_of(each))}
    assert [word for word in words - {"--help"} if word not in manual] == []


def test_the_readme_lists_every_page_and_lesson():
    paths = [*PAGES[1:], *(lesson.notebook for lesson in lessons())]
    readme = README.read_text()
    assert [path.name for path in paths if f"({path.relative_to(HOME)})" not in readme] == []
