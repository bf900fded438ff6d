"""`kit start`"""

import argparse
import importlib.util
import os
import sys
import sysconfig
from pathlib import Path

from kit.base.errors import KitError
from kit.base.places import START_PAGE
from kit.course.workspace.working_copy import choose_folder, prepare

# A kernel that has the kit's magics before any cell has run, the kit's JupyterLab extension, and
# a setting that turns off Jupytext's menus, which call a notebook "default".
_JUPYTER_FILES = Path(__file__).resolve().parents[1] / "widgets" / "jupyter"


def run(arguments: argparse.Namespace) -> int:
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
