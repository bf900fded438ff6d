"""As `kit refresh`, with the start page too: python -m tests.lessons.refresh [NOTEBOOK...]"""

import sys
from pathlib import Path

from nbclient import NotebookClient

from kit.authoring.stored import METADATA, WIDGET_VIEW, normalise, read, refresh

__all__ = ["LESSONS", "METADATA", "ROOT", "WIDGET_VIEW", "execute", "normalise", "read"]

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LESSONS = [path for path in NOTEBOOKS if path.name[0].isdigit()]


def execute(notebook, **options):
    NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=300,
        store_widget_state=False,
        resources={"metadata": {"path": ROOT / "notebooks"}},
        **options,
    ).execute()


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or NOTEBOOKS):
        refresh(path)
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB")
