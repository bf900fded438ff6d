"""The lessons of this checkout."""

from kit.base.places import NOTEBOOKS

LESSONS = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))
