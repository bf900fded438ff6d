"""The kit as a package, in a clean environment outside the checkout. Downloads packages.

One environment serves both routes: the kit is installed from a wheel, and then from git.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest

from kit.base.places import HOME
from tests.support.authoring import write_over_each_todo
from tests.system.install.guide import follow, run_block, shell, steps

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not shutil.which("c++", path=os.defpath), reason="the system has no compilers of its own"
    ),
]

PRIMER = "00-wal-lock-order"
RUN_A_COPY = """
import sys
from pathlib import Path
from kit.course.authoring.stored import execute, read

path = Path(sys.argv[1])
lesson = read(path)
(cell,) = [each for each in lesson.cells if each.source.startswith("%%c answer")]
cell.source = "%%c answer incident.original\\n" + Path(sys.argv[2]).read_text()
execute(lesson, path)
"""


class Machine:
    def __init__(self, folder):
        self.folder, self.repository = folder, folder / "repository"
        listing = ["git", "ls-files", "-zco", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=HOME, text=True).split("\0"):
            if (HOME / name).is_file():
                (self.repository / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(HOME / name, self.repository / name)
        (folder / "bin").mkdir()
        (folder / "bin/python3").symlink_to(os.path.realpath(sys.executable))
        of_the_checkout = ("PYTHON", "KIT_", "JUPYTER", "CC", "CXX")
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(of_the_checkout)},
            "PATH": f"{folder}/kit-env/bin:{folder}/bin:{os.defpath}",
            "KIT_CACHE": str(folder / "cache"),
        }

    def run(self, script, folder=None, status=0):
        return shell(script, folder or self.folder, self.environment, status)

    def install(self, source):
        """By the manual, which ends with `kit doctor`."""
        if (self.folder / "kit-env").exists():
            self.run(f"chmod -R u+w '{self.package}'; pip uninstall --yes postmortem-kit")
        self.report = follow("install.md", self.folder, self.environment | {"SOURCE": source})
        self.run(f"chmod -R a-w '{self.package}'")
        self.as_installed = self.files()

    @property
    def package(self):
        (path,) = self.folder.glob("kit-env/lib/python*/site-packages/kit")
        return path

    def files(self):
        """Root may write anywhere, so it takes this to show that the kit did not."""
        return {path: path.stat().st_mtime_ns for path in self.package.rglob("*")}

    def wheel(self):
        self.run(f"'{sys.executable}' -m pip wheel --no-deps ./repository")
        (path,) = self.folder.glob("*.whl")
        return str(path)

    def git_address(self):
        author = "-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false"
        self.run(f"git init -q; git add -A; git {author} commit -qm all", self.repository)
        return f"git+{self.repository.as_uri()}"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("installed"))
    yield machine
    machine.run("chmod -R u+w .; rm -rf kit-env")


@pytest.fixture(scope="module", params=["wheel", "git"])
def route(request, machine):
    machine.install(machine.wheel() if request.param == "wheel" else machine.git_address())
    return request.param


@pytest.fixture
def installed(machine, route):
    yield machine
    assert machine.files() == machine.as_installed


def test_the_doctor_finds_it_ready(installed, tmp_path):
    assert installed.report.endswith("Ready for the course.\n")
    place = installed.run("python -c 'import kit; print(kit.__file__)'", tmp_path)
    assert place == f"{installed.package}/__init__.py\n"


def test_every_file_of_the_kit_and_the_course_is_there(installed):
    for folder, place in {"kit": ".", "data": "bundled/data", "docs": "bundled/docs"}.items():
        root = installed.repository / folder
        files = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
        assert [name for name in files if not (installed.package / place / name).is_file()] == []


def test_any_jupyterlab_of_the_environment_tells_the_grader_of_edits(installed, tmp_path):
    listed = installed.run("jupyter labextension list 2>&1", tmp_path)
    assert re.search(r"postmortem-kit .*enabled.*OK", listed)


def test_a_learner_takes_a_whole_lesson(installed, tmp_path):
    installed.run("kit start --no-lab", tmp_path)
    copies = {path.name for path in tmp_path.glob("my-course/*.ipynb")}
    assert copies == {path.name for path in HOME.glob("notebooks/*.ipynb")}
    assert (tmp_path / "my-course/patterns/lock-order.ipynb").is_file()
    (tmp_path / "take.py").write_text(RUN_A_COPY)
    shutil.copy(HOME / "data/incidents/wal-lock-order/merged.c", tmp_path)
    installed.run(f"python take.py my-course/{PRIMER}.ipynb merged.c", tmp_path)
    assert f"Fixed 1 of {len(copies) - 1}." in installed.run("kit progress", tmp_path)


@pytest.mark.parametrize(("name", "status"), [("lock_order_bug.c", 1), ("lock_order_ok.c", 0)])
def test_check_tells_a_bug_from_its_fix(installed, tmp_path, name, status):
    shutil.copy(HOME / "tests/programs/verdicts" / name, tmp_path)
    report = installed.run(f"kit check --json {name}", tmp_path, status)
    assert f'"{"deadlock" if status else "passed"}"' in report


def test_an_author_follows_the_manual(installed, route, tmp_path):
    if route == "git":  # the same files as the wheel's, so the long way is taken only once
        installed.run("kit new seat-booking; kit start --no-lab; kit export site", tmp_path)
    else:
        printed = ""
        for block in steps("authoring.md"):
            if block.text.startswith("kit refresh"):
                write_over_each_todo(tmp_path / "notebooks/50-seat-booking.ipynb")
            printed += run_block(block, tmp_path, installed.environment)
        assert "ok      answers/wrong-always-yes.c" in printed
        assert "ok      the variant yield-first" in printed
        assert "Ready to teach." in printed
    assert "Seat booking" in (tmp_path / "my-course/start-here.ipynb").read_text()
    assert "Seat booking" in (tmp_path / "site/index.html").read_text()
    assert any(tmp_path.glob("site/**/*seat-booking.html"))
    assert any(tmp_path.glob("site/**/lock-order.html"))
