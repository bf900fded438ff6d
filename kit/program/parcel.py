"""A scenario as it travels to a worker. packing.py makes one."""

from dataclasses import dataclass
from types import CodeType

from kit.program import users_code
from kit.program.modules import inner_state, settings
from kit.program.modules.libraries import Patch
from kit.program.modules.snapshot import Snapshot


@dataclass(frozen=True)
class Parcel:
    pickled: bytes  # each node of the snapshot that has no parts, and then the scenario
    texts: dict[str, str]  # the source of the functions that travel by value, by file name
    user_modules: dict[str, str | None]  # the file of each one, or None for a bare package
    snapshot: Snapshot
    library_patches: list[Patch]
    libraries: inner_state.InnerState | None = None
    standard_library: settings.Settings | None = None
    groundwork: "Parcel | None" = None  # a Staged, which is set up before the snapshot is restored


class Staged:
    """A scenario with a part that runs ahead of the executions, as imports do."""

    groundwork: Parcel | None = None

    def set_up(self) -> None:
        raise NotImplementedError


def needs_rewriting(code: CodeType) -> bool:
    # dataclass and namedtuple generate methods that only do the obvious.
    is_generated = code.co_filename == "<string>" and "__" in code.co_qualname
    return users_code.is_users(code.co_filename) and not is_generated
