"""For scenarios and snippets. A script that is all Python needs only preload_script.py."""

import kit.engine.search.game
import kit.program.compile.scopes
import kit.program.debuginfo.dwarf
import kit.program.packing

# isort: split
import kit.engine.search.preload_script  # noqa: F401 (last, as it sets the tripwires)
