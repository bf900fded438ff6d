"""The kit's own C is built without -Werror for users, so its warnings are caught here."""

import shutil
import subprocess
from pathlib import Path

import pytest

import kit

ENGINE = Path(kit.__file__).parent / "engine"


@pytest.mark.parametrize("part", ["c/core", "strategy"])
@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_it_draws_no_warning(part, compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    flags = ["-c", "-O2", "-Wall", "-Wextra", "-U_FORTIFY_SOURCE", "-fno-strict-aliasing"]
    sources = sorted((ENGINE / part).glob("*.c"))
    command = [compiler, *flags, "-D_GNU_SOURCE", f"-I{ENGINE / 'protocol'}", *sources]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
