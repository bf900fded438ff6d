"""An exercise's scenarios, read afresh from its file."""

import inspect
from pathlib import Path

from kit.api.explore import Scenario
from kit.base.errors import KitError
from kit.program.source.files import read_code
from kit.program.users_code import remember_text

# No module has this name, so the functions travel to the worker whole, and nothing that a
# notebook has imported or patched stands in for them.
_MODULE = "<exercise>"


def load_scenarios(path: Path) -> dict[str, Scenario]:
    """The file's public functions, in the file's order."""
    label = f"{path.parent.name}/{path.name}"
    text, filename = read_code(path), str(path)
    remember_text(filename, text)
    namespace: dict[str, object] = {"__name__": _MODULE}
    try:
        exec(compile(text, filename, "exec", dont_inherit=True, optimize=0), namespace)
    except Exception as error:
        raise KitError(f"{label} cannot be loaded: {type(error).__name__}: {error}") from None
    scenarios: dict[str, Scenario] = {
        name: value
        for name, value in namespace.items()
        if inspect.isfunction(value) and value.__module__ == _MODULE and not name.startswith("_")
    }
    if not scenarios:
        raise KitError(f"{label} has no scenario. Write one as def NAME(lib).")
    for name, scenario in scenarios.items():
        try:
            inspect.signature(scenario).bind("lib")
        except TypeError:
            raise KitError(
                f"{label}: {name} should take only lib. If it is a helper, call it _{name}."
            ) from None
    return scenarios
