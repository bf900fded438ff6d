"""The runtime is built without -Werror for users, so its warnings are caught here."""

import shutil
import subprocess
from pathlib import Path

import pytest

import kit.runtime

SOURCES = sorted((Path(kit.runtime.__file__).parent / "c").glob("*.c"))


@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_the_runtime_draws_no_warning(compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    flags = ["-c", "-O2", "-Wall", "-Wextra", "-U_FORTIFY_SOURCE", "-fno-strict-aliasing"]
    command = [compiler, *flags, "-D_GNU_SOURCE", *SOURCES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
