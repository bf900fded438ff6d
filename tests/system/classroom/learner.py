"""One learner, who talks to the hub and to their own server as JupyterLab would."""

import json
import pwd
from pathlib import Path

import websocket
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session

from kit.course.authoring.stored import WIDGET_VIEW
from tests.system.classroom.server import ADDRESS, PATIENCE, ask, wait_until


class Learner:
    def __init__(self, name, token):
        account = pwd.getpwnam(name)
        self.name, self.token = name, token
        self.uid, self.home = account.pw_uid, Path(account.pw_dir)
        self._session = Session()

    def call(self, method, path, body=None):
        response = ask(method, path, self.token, json=body)
        response.raise_for_status()
        return response.json() if response.content else None

    def start_server(self):
        user = f"/hub/api/users/{self.name}"
        self.call("POST", f"{user}/server")
        wait_until(lambda: not self.call("GET", user)["pending"], f"{self.name}'s server")
        assert self.call("GET", user)["server"], f"{self.name}'s server did not start."

    def open(self, path):
        """Starts the notebook's kernel, and returns the notebook."""
        api = f"/user/{self.name}/api"
        wanted = {"path": path, "type": "notebook", "kernel": {"name": "python3"}}
        kernel = self.call("POST", f"{api}/sessions", wanted)["kernel"]["id"]
        self._socket = websocket.create_connection(
            f"ws://{ADDRESS}{api}/kernels/{kernel}/channels?session_id={self._session.session}",
            header={"Authorization": f"token {self.token}"},
            timeout=PATIENCE,
            http_no_proxy=["127.0.0.1"],
        )
        return self.call("GET", f"{api}/contents/{path}")["content"]

    def run(self, code):
        """What the cell shows once it has ended."""
        # Offering input, as JupyterLab does, makes a slow search show its progress.
        content = {"code": code, "silent": False, "allow_stdin": True}
        request = self._session.msg("execute_request", content) | {"channel": "shell"}
        self._socket.send(json.dumps(request, default=json_default))
        outputs = []
        while True:
            message = json.loads(self._socket.recv())
            kind, content = message["header"]["msg_type"], message["content"]
            state = content.get("execution_state")
            assert state not in ("restarting", "dead"), f"{self.name}'s kernel died in:\n{code}"
            if message["parent_header"].get("msg_id") != request["msg_id"]:
                continue
            assert kind != "error", f"{self.name}: {content['ename']}: {content['evalue']}\n{code}"
            if kind in ("stream", "display_data", "execute_result"):
                outputs.append(content)
            elif kind == "update_display_data":
                for output in outputs:
                    if output.get("transient") == content["transient"]:
                        output["data"] = content["data"]
            elif state == "idle":
                return shown(outputs)


def shown(outputs):
    """Each output by its types, without what differs between two runs that look the same."""
    found = []
    for output in outputs:
        if "text" not in output:
            if data := {k: v for k, v in output["data"].items() if v and k != WIDGET_VIEW}:
                found.append(data)
        elif found and output["name"] in found[-1]:
            found[-1][output["name"]] += output["text"]
        else:
            found.append({output["name"]: output["text"]})
    return found
