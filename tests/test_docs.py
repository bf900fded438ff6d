import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_local_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_example_of_checking_code_runs(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/check.md").read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    run = subprocess.run(
        [sys.executable, tmp_path / "example.py"], capture_output=True, check=False
    )
    assert (run.returncode, run.stderr) == (0, b"")
