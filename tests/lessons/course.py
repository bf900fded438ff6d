"""The lessons of this checkout."""

from kit.catalogue.places import NOTEBOOKS

LESSONS = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))
