"""`kit start`"""

import argparse
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from kit.base.errors import KitError

HELP = "copy the course to a working folder, and open it in JupyterLab"
_OWN_OPTIONS = ("-h", "--help", "--no-lab")
_ROOT_OPTIONS = ("--ServerApp.root_dir", "--notebook-dir")
# A kernel that has the kit's magics before any cell has run, the kit's JupyterLab extension, and
# a setting that turns off Jupytext's menus, which call a notebook "default".
_JUPYTER_FILES = Path(__file__).resolve().parents[1] / "widgets" / "jupyter"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Other options, such as --port 9000, follow DIR and go to JupyterLab."
    add_folder(parser)
    parser.add_argument("--no-lab", action="store_true", help="only make the copy")


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="the working folder (default: the one you are in, or else my-course)",
    )


def split_off_jupyter_options(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """argparse cannot: it would take the 9000 of `--port 9000` for DIR."""
    if not words or words[0] != "start":
        return list(words), []
    own: list[str] = []
    others: list[str] = []
    remaining = iter(words)
    for word in remaining:
        option, _, value = word.partition("=")
        if option in _ROOT_OPTIONS:  # JupyterLab's own ways to say DIR
            own.append(value or next(remaining, ""))
        elif word in _OWN_OPTIONS or not (others or word.startswith("-")):
            own.append(word)
        elif word.startswith("-") or (others[-1].startswith("-") and _may_take_value(others[-1])):
            others.append(word)
        else:
            own.append(word)
    return own, others


def _may_take_value(option: str) -> bool:
    return "=" not in option and option not in ("--no-browser", "--allow-root", "--debug")


def run(arguments: argparse.Namespace) -> int:
    from kit.base.places import START_PAGE
    from kit.course.workspace.working_copy import choose_folder, prepare

    if arguments.no_lab and arguments.for_jupyter:
        raise KitError(f"With --no-lab, nothing would read {' '.join(arguments.for_jupyter)}.")
    folder = choose_folder(arguments.folder)
    print("\n".join(prepare(folder)), flush=True)
    if arguments.no_lab:
        return 0
    if importlib.util.find_spec("jupyterlab") is None:
        raise KitError("JupyterLab is not installed. `kit doctor` says how to get it.")
    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    options.append("--FileContentsManager.pre_save_hook=kit.widgets.saving.drop_live_panels")
    if os.getuid() == 0 and "--allow-root" not in arguments.for_jupyter:
        options.append("--allow-root")
    # So that the kernel, and a cell's `!kit`, are this environment's even if it is not activated.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    for name in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        paths = (str(_JUPYTER_FILES), os.environ.get(name))
        os.environ[name] = os.pathsep.join(filter(None, paths))
    # In place of this process, so that Ctrl-C and signals reach the server itself.
    command = [sys.executable, "-P", "-m", "jupyterlab", *options, *arguments.for_jupyter]
    return os.execv(sys.executable, command)
