"""Follows a page of the manual as a reader would."""

import subprocess

from kit.base.places import DOCS
from tests.course.docs.blocks import blocks


def steps(page):
    return blocks(DOCS / page)


def shell(script, folder, environment, status=0):
    ran = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=environment,
        text=True,
        capture_output=True,
        check=False,
    )
    assert ran.returncode == status, f"{script}\n{ran.stdout}\n{ran.stderr}"
    return ran.stdout


def run_block(block, folder, environment):
    """Runs a command, and adds any other block to its file. Returns what was printed."""
    if block.language == "sh":
        return shell(block.text, folder, environment, status=int("# fails" in block.text))
    with (folder / block.file).open("a") as target:
        target.write(block.text)
    return ""


def follow(page, folder, environment):
    return "".join(run_block(block, folder, environment) for block in steps(page))
