"""`kit refresh`, with the start page too: python -m tests.course.lessons.refresh [NOTEBOOK...]"""

import sys
from pathlib import Path

from kit.base.places import NOTEBOOKS, incident_folders
from kit.course.authoring.stored import refresh

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(NOTEBOOKS.glob("*.ipynb"))):
        refresh(path, incident_folders().get(path.stem[3:]))
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB")
