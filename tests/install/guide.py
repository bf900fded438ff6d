"""Follows a page of the manual as a reader would."""

import re
import subprocess

from kit.catalogue.places import DOCS

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def steps(page):
    """Each block's language and text, and the file that the sentence before it ends with."""
    text = (DOCS / page).read_text()
    for block in _BLOCK.finditer(text):
        file = re.search(r"`([^`]+)`:\s*$", text[: block.start()])
        yield block[1], block[2], file and file[1]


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


def follow(page, folder, environment):
    """Runs each command, and adds every other block to its file. Returns what was printed."""
    printed = []
    for language, text, file in steps(page):
        if language == "sh":
            printed.append(shell(text, folder, environment, status=int("# fails" in text)))
        else:
            with (folder / file).open("a") as target:
                target.write(text)
    return "".join(printed)
