import json
import re
from collections import defaultdict

from kit.base.places import NOTEBOOKS


def paragraphs(path):
    for cell in json.loads(path.read_text())["cells"]:
        if cell["cell_type"] == "markdown":
            prose = re.sub(r"^#+ .*", "", "".join(cell["source"]), flags=re.MULTILINE)
            for paragraph in re.split(r"\n\s*\n", prose):
                if words := re.findall(
                    r"\w+", re.sub(r"</?\w+>|<span[^>]*>|<!--.*?-->", "", paragraph).lower()
                ):
                    yield " ".join(words)


def test_no_paragraph_is_the_same_in_two_lessons():
    lessons = defaultdict(set)
    for path in NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"):
        for paragraph in paragraphs(path):
            lessons[paragraph].add(path.stem)
    assert lessons
    assert {paragraph: names for paragraph, names in lessons.items() if len(names) > 1} == {}
