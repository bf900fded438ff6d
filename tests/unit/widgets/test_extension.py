import hashlib
import json

from tests.support.places import ROOT

EXTENSION = ROOT / "kit/widgets/jupyter/labextensions/postmortem-kit"


def test_the_script_is_named_for_its_content():
    """JupyterLab lets a browser keep it for a year, so an edit under the old name is not seen."""
    manifest = json.loads((EXTENSION / "package.json").read_text())
    script = EXTENSION / manifest["jupyterlab"]["_build"]["load"]
    assert script.name == f"load.{hashlib.sha256(script.read_bytes()).hexdigest()[:8]}.js"
