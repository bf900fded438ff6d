"""A real JupyterLab on loopback, started by `./run lab` and driven through Chromium."""

import contextlib
import json
import os
import subprocess
import time

from playwright.sync_api import sync_playwright

from tests.support.places import ROOT

PATIENCE_SECONDS = 300
SETTINGS = {
    # By default Lab draws only the cells in view, and a test could not find the others.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


class Lab:
    """Notebooks are opened from `folder`, so that Lab never saves over a committed lesson."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder

    def close_all(self):
        """Without saving, and with the kernels ended."""
        self.page.evaluate(
            """async () => {
                for (const widget of [...jupyterapp.shell.widgets('main')]) widget.dispose();
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )

    def open(self, name):
        self.close_all()
        self.start("docmanager:open", path=name)
        self.wait_for(name)

    def wait_for(self, name):
        self.page.wait_for_function(
            """name => {
                const panel = jupyterapp.shell.currentWidget;
                return panel?.context?.path === name
                    && panel.sessionContext.session?.kernel?.status === 'idle';
            }""",
            arg=name,
        )

    def start(self, command, **arguments):
        self.page.evaluate(
            "call => { window.running = jupyterapp.commands.execute(...call) }",
            [command, arguments],
        )

    def finish(self):
        self.page.evaluate("() => { window.done = false; running.finally(() => done = true) }")
        self.page.wait_for_function("window.done")

    def do(self, command):
        self.start(command)
        self.finish()

    def trust(self):
        """So that the open notebook's stored figures are drawn."""
        self.start("notebook:trust")
        self.page.locator(".jp-Dialog").get_by_role("button", name="Trust").click()
        self.finish()


@contextlib.contextmanager
def open_lab(home, chromium):
    folder = home / "notebooks"
    folder.mkdir()
    with _serve(home, folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(f"{server['url']}?token={server['token']}")
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.context?.isReady")
        yield Lab(page, folder)
        browser.close()


@contextlib.contextmanager
def _serve(home, folder):
    for plugin, values in SETTINGS.items():
        file = home / f"settings/@jupyterlab/{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    private = {
        "JUPYTER_CONFIG_DIR": home / "config",
        "JUPYTER_DATA_DIR": home / "data",
        "JUPYTER_RUNTIME_DIR": home / "runtime",
        "JUPYTERLAB_SETTINGS_DIR": home / "settings",
        "JUPYTERLAB_WORKSPACES_DIR": home / "workspaces",
    }
    options = [
        "--no-browser",
        "--ip=127.0.0.1",
        "--port=0",
        f"--ServerApp.root_dir={folder}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
    ]
    log = home / "lab.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [ROOT / "run", "lab", *options], env=os.environ | private, stdout=output, stderr=output
        )
    try:
        yield _await_server(process, home / f"runtime/jpserver-{process.pid}.json", log)
    finally:
        process.terminate()
        process.wait()


def _await_server(process, announcement, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads(announcement.read_text())
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
