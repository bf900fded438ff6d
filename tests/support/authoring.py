"""What an author does by hand."""

import re

import nbformat

from kit.course.authoring.stored import normalise, read


def write_over_each_todo(path):
    notebook = read(path)
    for cell in notebook.cells:
        cell.source = re.sub("TODO: .*", "Our own words.", cell.source)
    normalise(notebook)
    nbformat.write(notebook, path)
