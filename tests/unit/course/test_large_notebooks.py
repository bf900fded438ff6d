"""A lesson that JupyterLab saved with its animations is larger than any source may be."""

import nbformat
import pytest

from kit.base import places
from kit.base.errors import KitError
from kit.course.authoring import stored
from kit.course.workspace import notebooks
from kit.program.source.program import MOST_BYTES
from kit.site.notebook import read_cells

SOURCE = places.NOTEBOOKS / "03-flight-recorder.ipynb"


@pytest.fixture
def large(tmp_path):
    lesson = nbformat.reads(notebooks.as_text(notebooks.fresh_copy(SOURCE)), as_version=4)
    cell = next(cell for cell in lesson.cells if cell.cell_type == "code")
    cell.outputs = [nbformat.v4.new_output("stream", text="x" * 2 * MOST_BYTES)]
    nbformat.write(lesson, tmp_path / SOURCE.name)
    return tmp_path / SOURCE.name


def test_is_still_the_learners_unedited_copy(large):
    assert notebooks.standing(large, SOURCE) is notebooks.Standing.CURRENT
    assert notebooks.is_unedited(large)


def test_can_be_stored_and_exported(large):
    assert len(stored.read(large).cells) == len(read_cells(large)) == len(read_cells(SOURCE))


def test_an_endless_one_is_refused(tmp_path):
    (tmp_path / "endless.ipynb").symlink_to("/dev/zero")
    with pytest.raises(KitError, match="200 MB for a notebook"):
        stored.read(tmp_path / "endless.ipynb")
