"""Sets up and starts a hub as docs/classroom.md says, and takes all of it away again."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import requests

from kit.base.places import HOME
from kit.native import processes
from tests.system.install.guide import shell, steps

ADDRESS = "127.0.0.1:8000"
PORTS = (8000, 8001, 8081)  # the proxy, its API and the hub
PATIENCE = 900
INSTALL, ADD_LEARNER, CONFIG, START, _ = (block.text for block in steps("classroom.md"))


def refuse_unless_free(names):
    taken = {each.pw_name for each in pwd.getpwall()} | {each.gr_name for each in grp.getgrall()}
    for name in names:
        if name in taken or os.path.lexists(f"/home/{name}"):
            sys.exit(f"There is already an account, a group or a home named {name}.")
    if os.geteuid():
        sys.exit("This makes Unix accounts, so it needs root.")
    if not shutil.which("micromamba"):
        sys.exit("This needs micromamba on the PATH.")
    for port in PORTS:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            sys.exit(f"Port {port} is in use.")


@contextmanager
def running_hub(names):
    """Yields the hub's folder, and each learner's token."""
    refuse_unless_free(names)
    with ExitStack() as undo:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="kit-", dir="/tmp")))
        folder.chmod(0o755)
        install(folder)
        environment = {"HUB": str(folder), "PATH": "/usr/sbin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        for name in names:
            shell(ADD_LEARNER, folder, environment | {"NAME": name})
            undo.callback(_remove_account, name)
        (folder / "state/jupyterhub_config.py").write_text(CONFIG)
        tokens = {
            name: shell(f"{START.strip()} token {name}", folder, environment).strip()
            for name in names
        }
        # The learners' servers have sessions of their own. This keeps them our descendants.
        processes.adopt_orphans()
        undo.callback(processes.end_all)
        log = folder / "state/hub.log"
        with log.open("w") as file:
            hub = subprocess.Popen(["sh", "-ec", START], env=environment, stdout=file, stderr=file)
        try:
            wait_until(lambda: _answers(hub), "the hub to start")
            yield folder, tokens
            hub.terminate()
            wait_until(_all_have_ended, "every process to end with the hub", 120)
        except BaseException:
            print(f"The end of the hub's log:\n{log.read_text()[-4000:]}", file=sys.stderr)
            raise


def install(folder):
    shell(INSTALL, HOME, os.environ | {"HUB": str(folder)})


def wait_until(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(0.5)


def ask(method, path, token="", **options):
    with requests.Session() as session:
        session.trust_env = False  # or a proxy might get the token
        headers = {"Authorization": f"token {token}"}
        url = f"http://{ADDRESS}{path}"
        return session.request(method, url, headers=headers, timeout=PATIENCE, **options)


def _answers(hub):
    assert hub.poll() is None, "The hub has stopped."
    try:
        return ask("GET", "/hub/api").ok
    except requests.ConnectionError:
        return False


def _all_have_ended():
    return all(map(processes.has_ended, processes.descendants(os.getpid())))


def _remove_account(name):
    removal = subprocess.run(["userdel", "--remove", name], capture_output=True, check=False)
    assert not removal.returncode, f"Could not remove the account {name}: {removal.stderr.decode()}"
