"""Runs a lesson, and stores it in a form that does not change from run to run."""

import hashlib
import re
import tempfile
from collections import Counter
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from kit.base.errors import KitError
from kit.base.storage import naming_errors, write_atomically
from kit.course.incidents.incident import load_incident
from kit.course.recording import capture
from kit.course.recording.file import code_digest, read_recording, write_recording
from kit.course.recording.fixes import record_fixes
from kit.course.recording.schema import RecordedGame, Recording
from kit.course.workspace.reference import KERNEL
from kit.program.source.files import read_notebook_text
from kit.view.cards import WIDGET_VIEW

IGNORE_OUTPUT = "nbval-ignore-output"
_UNSCHEDULED = re.compile(r"\bkit\.(measure|run_native)\(")
_CELL_SECONDS = 600
# What JupyterLab, its timing extensions and Colab note in a cell when they run it.
_OF_ONE_RUN = ("execution", "trusted", "ExecuteTime", "executionInfo", "outputId")
# A kernel's name and version are those of one machine, and a learner's has others.
METADATA = {"kernelspec": KERNEL, "language_info": {"name": "python"}}


def read(path: Path) -> NotebookNode:
    text = read_notebook_text(path)
    try:
        notebook: NotebookNode = nbformat.reads(text, as_version=4)
        nbformat.validate(notebook)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        cause = str(error).partition("\n")[0]
        raise KitError(f"{path} is not a notebook. {cause}") from None
    return notebook


def refresh(path: Path, folder: Path | None = None) -> None:
    """With the incident's `folder`, the site's recording too. If a cell fails, nothing changes."""
    before = read_notebook_text(path)
    notebook = read(path)
    if folder:
        read_recording(folder)  # refuses a newer one before the wait
    games = execute(notebook, path, records=folder is not None)
    normalise(notebook)
    recording = folder and record(folder, notebook, games)
    if read_notebook_text(path) != before:
        raise KitError(f"{path.name} was edited while it ran, so it was left alone. Run it again.")
    with naming_errors(f"write {path}"):
        write_atomically(path.resolve(), nbformat.writes(notebook) + "\n")
    if folder and recording:
        write_recording(folder, recording)


def record(folder: Path, notebook: NotebookNode, games: list[RecordedGame]) -> Recording:
    made_from = code_digest(folder, notebook.cells)
    fixes = record_fixes(load_incident(folder), folder)
    return Recording(made_from=made_from, games=tuple(games), fixes=fixes)


def execute(notebook: NotebookNode, path: Path, *, records: bool = False) -> list[RecordedGame]:
    """In a fresh kernel, beside `path`. If it `records`, returns the games that it shows."""
    started: list[NotebookNode] = []
    try:
        # Not in $TMPDIR, which may be too long for a socket's address.
        with tempfile.TemporaryDirectory(prefix="kit-kernel-", dir="/tmp") as sockets:
            kernel = AsyncKernelManager(
                # With no folder to look in, the kernel is this Python, whichever others there are.
                kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
                kernel_name="python3",
                transport="ipc",
                ip=f"{sockets}/socket",
            )
            NotebookClient(
                notebook,
                km=kernel,
                timeout=_CELL_SECONDS,
                extra_arguments=[f"--ext={capture.__name__}"] if records else [],
                store_widget_state=False,
                resources={"metadata": {"path": str(path.parent)}},
                on_cell_execute=lambda cell, cell_index: started.append(cell),
            ).execute(cleanup_kc=True)
    except CellExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
    except CellTimeoutError:
        cause = f"It was still running after {_CELL_SECONDS} s."
    except DeadKernelError:
        cause = "The kernel died."
    else:
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
        games = (output.get("data", {}).pop(capture.GAME_TYPE, None) for output in outputs)
        return [RecordedGame.model_validate(game) for game in games if game]
    where = describe(started[-1]) if started else "the start"
    raise KitError(f"{path.name} stopped at {where}.\n{cause}")


def normalise(notebook: NotebookNode) -> None:
    """Drop what differs from run to run, name each cell after its text, and set its tag."""
    notebook.metadata.update(nbformat.from_dict(METADATA))
    notebook.metadata.pop("widgets", None)
    notebook.nbformat_minor = 5  # the first in which cells have ids
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
        tags = cell.metadata.get("tags", [])
        if is_unscheduled(cell) and IGNORE_OUTPUT not in tags:
            cell.metadata.tags = [*tags, IGNORE_OUTPUT]
        for key in _OF_ONE_RUN:
            cell.metadata.pop(key, None)
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)


def is_unscheduled(cell: NotebookNode) -> bool:
    """Whether it runs threads with no scheduler, so that its output differs from run to run."""
    return cell.cell_type == "code" and bool(_UNSCHEDULED.search(cell.source))


def describe(cell: NotebookNode) -> str:
    first_line = cell.source.strip().partition("\n")[0]
    return f"the cell that starts `{first_line[:60]}`"
