"""The ./run script, on copies of the checkout with a PATH of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.places import ROOT

SYSTEM_TOOLS = ["cat", "cksum", "dirname", "flock", "id", "mkdir", "rm", "sed", "sh", "cp", "sleep"]

# Stands in for an installer: notes the call and makes an environment whose python does nothing.
FAKE_CONDA = """#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
echo "${0##*/}" >>"$CALLS"
echo chatter
mkdir -p "$2/bin" "$2/conda-meta"
sleep "${SLOW-0}"
[ -z "${BREAK-}" ] || exit 1
cp "$TRUE" "$2/bin/python"
"""

STALE_ID = """
import kit

def scenario(lib):
    trace = lib.record(1)
    lib.reset_all()
    lib.retire_id(trace)

print(kit.__file__)
print(kit.explore(scenario, kit.incident("flight-recorder").original).verdict)
"""


class Machine:
    def __init__(self, folder: Path):
        self.bin = folder / "bin"
        self.checkout = folder / "my checkout"
        self.log = folder / "calls"
        self.bin.mkdir()
        self.checkout.mkdir()
        self.log.touch()
        for tool in SYSTEM_TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        for name in ("run", "environment.yml", "pyproject.toml", "README.md"):
            if (ROOT / name).exists():
                shutil.copy(ROOT / name, self.checkout)

    def install(self, name, script=FAKE_CONDA):
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def start(self, *command, **variables):
        own = {"PATH": str(self.bin), "CALLS": str(self.log), "TRUE": shutil.which("true")}
        return subprocess.Popen(
            [self.checkout / "run", *command],
            cwd=self.bin,
            env=os.environ | own | variables,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *command, **variables):
        process = self.start(*command, **variables)
        output, errors = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    @property
    def builds(self):
        return self.log.read_text().split()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_builds_once_and_runs_the_command_as_given(machine, installer):
    machine.install(installer)
    command = ("sh", "-c", 'pwd; command -v python; echo "$0"; exit 7', "two  words")
    first, second = machine.run(*command), machine.run(*command)
    expected = f"{machine.bin}\n{machine.checkout}/.venv/bin/python\ntwo  words\n"
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout) == (7, expected)
    assert "chatter" in first.stderr
    assert second.stderr == ""
    assert machine.builds == [installer]


@pytest.mark.parametrize(("edited", "builds"), [("environment.yml", 2), ("pyproject.toml", 1)])
def test_only_a_new_environment_file_rebuilds(machine, edited, builds):
    machine.install("conda")
    machine.run("python")
    with (machine.checkout / edited).open("a") as file:
        file.write("# edited\n")
    assert machine.run("python").returncode == 0
    assert len(machine.builds) == builds


def test_a_moved_checkout_is_rebuilt(machine):
    machine.install("conda")
    machine.run("python")
    machine.checkout = machine.checkout.rename(machine.checkout.with_name("moved"))
    assert machine.run("python").returncode == 0
    assert len(machine.builds) == 2


def test_a_broken_off_build_runs_nothing_and_is_done_again(machine):
    machine.install("conda")
    broken = machine.run("sh", "-c", "echo ran", BREAK="1")
    assert (broken.returncode, broken.stdout) == (1, "")
    assert machine.run("sh", "-c", "echo ran").stdout == "ran\n"
    assert len(machine.builds) == 2


def test_two_at_once_share_one_build(machine):
    machine.install("conda")
    for process in [machine.start("python", SLOW="0.3") for _ in range(2)]:
        process.communicate()
        assert process.returncode == 0
    assert len(machine.builds) == 1


@pytest.mark.parametrize("has", ["nothing", "no compiler", "an old Python"])
def test_says_in_two_lines_what_to_install(machine, has):
    if has == "no compiler":
        (machine.bin / "python3").symlink_to(sys.executable)
    if has == "an old Python":
        machine.install("cc", "#!/bin/sh\n")
        machine.install("python3", "#!/bin/sh\nexit 1\n")
    refusal = machine.run("test")
    assert (refusal.returncode, refusal.stdout) == (1, "")
    first, second = refusal.stderr.splitlines()
    assert "micromamba" in first
    assert "Python 3.12" in second
    assert not (machine.checkout / ".venv").exists()


@pytest.mark.parametrize("command", [(), ("test", "--al")])
def test_a_wrong_command_line_gets_the_usage(machine, command):
    refusal = machine.run(*command)
    assert refusal.returncode == 2
    assert "./run test [--all]" in refusal.stderr


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["conda", "pip"])
def test_a_real_environment_finds_the_bug(machine, installer):
    """Downloads packages. The checkout's path has a space in it, which conda's gcc minds."""
    if installer == "conda":
        if not any(map(shutil.which, ["micromamba", "mamba", "conda"])):
            pytest.skip("none of micromamba, mamba and conda is installed")
        path = os.environ["PATH"]
    else:
        if not shutil.which("cc", path=os.defpath):
            pytest.skip("the system has no C compiler of its own")
        for tool in ("cc", "as", "ld"):
            (machine.bin / tool).symlink_to(shutil.which(tool, path=os.defpath))
        (machine.bin / "python3").symlink_to(sys.executable)
        path = str(machine.bin)
    for folder in ("kit", "data"):
        shutil.copytree(ROOT / folder, machine.checkout / folder)
    (machine.bin / "stale_id.py").write_text(STALE_ID)
    ran = machine.run("python", "stale_id.py", PATH=path)
    assert ran.stdout == f"{machine.checkout}/kit/__init__.py\nassertion\n", ran.stderr
    assert (machine.checkout / ".venv/conda-meta").exists() == (installer == "conda")
