"""Packs a scenario, with its source and the state of its modules, for the journey to a worker."""

import io
import marshal
import pickle
import re
import threading
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from kit.base.errors import KitError
from kit.program.copies import exact_copy, in_its_own_module
from kit.program.modules import caches, inner_state, settings
from kit.program.modules.libraries import InWorker, find_patches
from kit.program.modules.primitives import is_primitive, primitive_parts, threading_class
from kit.program.modules.reach import Reach, is_outdated, text_of, user_modules, words_in
from kit.program.modules.snapshot import Link, Snapshot, Survey
from kit.program.parcel import Parcel, Staged, needs_rewriting
from kit.trace.source import Source


def pack(scenario: object, in_worker: InWorker, *, is_scheduled: bool) -> Parcel:
    """Only a scheduled run needs the source. `in_worker` is as for `find_patches`."""
    reach = Reach()
    while True:  # until packing meets no module that the snapshot lacks
        survey = Survey(reach, is_scheduled=is_scheduled)
        packer = _Packer(buffer := io.BytesIO(), reach, survey, is_scheduled)
        for node, value in zip(survey.snapshot.nodes, survey.values, strict=True):
            if node.parts is None:
                packer.add(value, f"{node.place} is", "Make that change inside the scenario.")
            elif node.parts.code and is_scheduled:
                packer.note_borrowed_code(value)
        packer.add(scenario, "The scenario uses", "Create threads, files and libraries inside it.")
        if not reach.grow():
            patches = find_patches(reach, in_worker)
            parts = packer.texts, reach.loaded, survey.snapshot, patches
            states = inner_state.survey(reach), settings.survey(reach)
            groundwork = scenario.groundwork if isinstance(scenario, Staged) else None
            return Parcel(buffer.getvalue(), *parts, *states, groundwork)


def pack_by_name(scenario: Staged) -> Parcel:
    """For groundwork, which finds its modules as their files leave them."""
    return Parcel(pickle.dumps(scenario), {}, user_modules(), Snapshot(), [])


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """What the snapshot has goes as its number, and code that is to be rewritten as bytes."""

    def __init__(self, file: io.BytesIO, reach: Reach, survey: Survey, is_scheduled: bool) -> None:
        super().__init__(file)
        self.texts: dict[str, str] = {}
        self._reach, self._survey, self._is_scheduled = reach, survey, is_scheduled
        self._cells: dict[int, CellType] = {}
        # So that a module's inner function shares that module's globals, and gets no copy.
        for number in survey.snapshot.modules.values():
            namespace = vars(survey.values[number])
            self.globals_ref[id(namespace)] = namespace

    def add(self, value: object, subject: str, advice: str) -> None:
        try:
            self.dump(value)
        except (pickle.PicklingError, AttributeError, TypeError, ValueError) as error:
            raise KitError(
                f"{subject} a value that cannot be sent to another process ({error}). {advice}"
            ) from None

    def note_borrowed_code(self, function: FunctionType) -> None:
        """As after `function.__code__ = other.__code__`, where `other` may be from a cell."""
        filename = function.__code__.co_filename
        if filename != function.__globals__.get("__file__") and (text := text_of(filename)):
            self.texts[filename] = text

    def persistent_id(self, value: object) -> int | bytes | None:
        number = self._survey.numbers.get(id(value))
        if number is not None and self._is_shared(number) and type(value) not in (tuple, frozenset):
            return number
        if type(value) is not CodeType or not needs_rewriting(value):
            return None
        self._reach.words.update(words_in(value))
        if not self._is_scheduled:
            return None
        self.texts[value.co_filename] = _source_of(value)
        return marshal.dumps(value)

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if value is threading.Lock:
            return threading_class, ("Lock",)
        if kind is caches.CACHED_FUNCTION and value.__module__ == "__main__":
            fixed = value.__wrapped__, *value.cache_parameters().values()
            return caches.cached, fixed, caches.results_in(value) or None, None, None, caches.fill
        if copy := exact_copy(value):
            self._reach.words.add(str(kind.__module__))
            return copy
        if kind.__module__ in ("threading", "_thread", "queue") and is_primitive(value):
            return _as_new_primitive(value)
        if kind is Source and value.language == "python":
            self._reach.words.update(re.findall(r"[\w.]+", value.text))
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:  # then the worker imports it, or its class
            module = value.__name__ if kind is ModuleType else getattr(value, "__module__", None)
            self._reach.words.update([module] if type(module) is str else [])
        elif kind is FunctionType:
            make, (*arguments, _), *rest = in_its_own_module(value, reduced)
            cells = value.__closure__ and tuple(map(self._shared_cell, value.__closure__))
            return make, (*arguments, cells), *rest
        return reduced

    def _is_shared(self, number: int) -> bool:
        """Not if it is made from something that is in this very pickle."""
        parts = self._survey.snapshot.nodes[number].parts
        if parts is None:
            return False
        return all(self._is_shared(each.number) for each in parts.fixed if type(each) is Link)

    def _shared_cell(self, cell: CellType) -> CellType:
        """cloudpickle would give each function a `nonlocal` variable of its own."""
        if id(cell) in self._survey.numbers:
            return cell
        return self._cells.setdefault(id(cell), CellType())


def _source_of(code: CodeType) -> str:
    if not (text := text_of(code.co_filename)):
        raise KitError(
            f"The source of {code.co_name} cannot be found, and the search needs it. "
            "Define the function in a notebook cell or in a file."
        )
    if is_outdated(code):
        raise KitError(
            f"{code.co_name} does not match its source, which was edited after it was defined. "
            "Run or import its file again."
        )
    return text


def _as_new_primitive(value: object) -> Any:
    """A lock or a queue made in a notebook cell becomes a fresh one in each execution."""
    parts = primitive_parts(value)
    if not parts.make and parts.state:
        raise KitError("The scenario uses a lock that is already held. Create it anew.")
    return (
        (parts.make, parts.fixed, dict(parts.attributes) or None) if parts.make else NotImplemented
    )
