"""The parts of kit/ import one way: down the table in docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in (ROOT / "kit").rglob("*.py")
    if "template" not in path.parts
}


def ranks():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {part: rank for rank, row in enumerate(rows) for part in re.findall(r"`(\w+)", row)}


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            names = [name if name in MODULES else node.module for name in names]
        else:
            continue
        yield from (name for name in names if name.startswith("kit."))


def part_of(module):
    return module.split(".")[1]


def test_each_part_imports_only_from_those_below_it():
    rank = ranks()
    upward = [
        (module, imported)
        for module, path in MODULES.items()
        for imported in imports(ast.walk(ast.parse(path.read_text())))
        if rank[part_of(imported)] < rank[part_of(module)]
        or (part_of(module) == "view" and part_of(imported) not in ("view", "trace"))
    ]
    assert upward == []


def test_no_modules_import_each_other_as_they_load():
    graph = {m: set(imports(ast.parse(path.read_text()).body)) for m, path in MODULES.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(MODULES)
