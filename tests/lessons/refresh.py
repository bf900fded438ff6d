"""As `kit refresh`, with the start page too: python -m tests.lessons.refresh [NOTEBOOK...]"""

import sys
from pathlib import Path

from kit.authoring.stored import refresh
from kit.catalogue.places import NOTEBOOKS

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(NOTEBOOKS.glob("*.ipynb"))):
        refresh(path)
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB")
