"""Names from the code for the threads, locks and memory of one execution."""

import re
import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass

from kit.explorer.journal import Entry
from kit.explorer.plumbing import Plumbing
from kit.runtime.exchange import KEY_GIL, KEY_LIBRARY, KEY_LOADER, Event
from kit.runtime.python.sharing import object_address
from kit.runtime.scheduler import MAIN_THREAD
from kit.snippet.ctype import CLOSURE, CType, Kind
from kit.snippet.debug_info import DebugInfo, Variable
from kit.snippet.program import is_cxx

_RED_ZONE = 64
_CONTENTS = CType(Kind.OTHER, "contents", 0, is_library=True)
_BORROWS = re.compile(r"^std::.*(iterator|view|wrapper|lock|guard|thread|mutex)")
_LOOKS_LIKE_AN_ADDRESS = range(1 << 44, 1 << 48)


@dataclass
class Block:
    start: int
    size: int
    pointer: str = ""  # an expression that leads to it
    element: CType | None = None
    rank: int = 0  # how good that name is
    is_librarys: bool = False  # the C++ library allocated it
    origin: int = 0  # where `pointer` points: make_shared puts its counts first
    is_referred_to: bool = False  # `pointer` is a reference
    is_container: bool = False  # `pointer` is a container, whose data this is

    @property
    def is_closure(self) -> bool:
        return bool(self.element and self.element.name == CLOSURE and not self.is_container)

    @property
    def is_hidden(self) -> bool:
        """The user's code neither asked for it nor has a name for it."""
        return self.is_librarys and (self.is_closure or not self.pointer)


class Names:
    """Stack addresses are reused, so give `follow` each entry in turn while asking for names."""

    def __init__(self, entries: list[Entry], debug_info: DebugInfo | None, base: int) -> None:
        self._debug_info, self._base = debug_info, base
        self._fixed = {
            KEY_GIL: "the GIL",
            KEY_LOADER: "the loader lock",
            KEY_LIBRARY: "the library",
        }
        self._locals: dict[int, tuple[Variable, int]] = {}
        self._owners: dict[str, list[object]] = defaultdict(list)
        self._python_labels: dict[tuple[int, str | None], str] = {}
        self._storage: list[Entry] = []
        self._blocks: list[Block] = []
        self._plumbing = Plumbing(entries, self._library_name)
        has_cxx = bool(debug_info and any(is_cxx(each.name) for each in debug_info.sources))
        spawned = [(0, MAIN_THREAD)]
        for entry in entries:
            if entry.event is Event.SPAWN:
                function = debug_info and debug_info.function_at(entry.value)
                if debug_info and entry.stack and not function:
                    function = debug_info.thread_started_at(entry.site)
                spawned.append((entry.address, entry.data.decode() or function or "thread"))
            elif entry.event is Event.ALLOCATE:
                self._blocks.append(
                    Block(entry.address, entry.value, is_librarys=has_cxx and not entry.is_users)
                )
            elif entry.event is Event.STORAGE:
                self._storage.append(entry)
            elif entry.note[0] == "name":
                self._fixed[entry.note[1]] = self._unique(entry.note[2], entry.note[1])
            elif entry.note[0] == "access":
                key, label = entry.note[2:4], entry.note[4]
                if self._python_labels.get(key, "self.").startswith("self."):
                    self._python_labels[key] = label
        self._blocks.sort(key=lambda block: block.start)

        seen: Counter[str] = Counter()
        totals = Counter(name for _, name in spawned)
        self.thread_ordinals: dict[int, tuple[str, int]] = {}
        self.threads: dict[int, str] = {}
        for thread, name in spawned:
            seen[name] += 1
            self.thread_ordinals[thread] = name, seen[name]
            self.threads[thread] = f"{name}#{seen[name]}" if totals[name] > 1 else name
        self._name_blocks(entries)

    def follow(self, entry: Entry) -> None:
        self._plumbing.follow(entry)
        if entry.event is Event.LOCAL and (found := self._local_of(entry)):
            self._locals[entry.address] = found

    def is_plumbing(self, entry: Entry) -> bool:
        """Whether this access, allocation or free is a detail that a trace leaves out."""
        is_access = entry.event in (Event.READ, Event.WRITE)
        block = self.block_at(entry.address)
        if entry.is_users and not (is_access and block and block.is_librarys):
            return is_access and self._is_guard(entry.address)
        kind = (
            self.memory(entry.address, entry.value)[1]
            if is_access and self._has_name(entry)
            else None
        )
        if kind and kind.is_opaque:
            return True
        return self._plumbing.includes(entry, is_whole_object=bool(kind and kind.is_library))

    def _is_guard(self, address: int) -> bool:
        found = self._variable_at(address)
        return bool(found and found[0].type.is_library and found[0].type.is_opaque)

    def _has_name(self, entry: Entry) -> bool:
        block = self.block_at(entry.address)
        if not block:
            return self.is_known(entry.address)
        if block.is_hidden:
            return False
        if entry.event in (Event.ALLOCATE, Event.FREE):
            return bool(block.pointer) and not block.is_container
        return bool(block.pointer) and entry.address >= block.start + block.origin

    def _library_name(self, entry: Entry) -> str | None:
        return self.memory(entry.address, entry.value)[0] if self._has_name(entry) else None

    def is_local(self, address: int) -> bool:
        return address in self._locals

    def storage_owner(self, address: int) -> int | None:
        return next((s.thread for s in self._storage if 0 <= address - s.address < s.value), None)

    def is_known(self, address: int) -> bool:
        return bool(self._variable_at(address) or self.block_at(address))

    def python_state(self, key: tuple[int, str | None]) -> str:
        return self._unique(self._python_labels[key].removeprefix("self."), key)

    def memory(self, address: int, size: int = 0) -> tuple[str, CType | None]:
        if address in self._fixed:
            return self._fixed[address], None
        if found := self._variable_at(address):
            variable, offset = found
            path, part = _path(variable.type, offset, size)
            return self._unique(variable.name, address - offset) + path, part
        if block := self.block_at(address):
            return self._in_block(block, address - block.start, size)
        return "memory with no name", None

    def block(self, address: int) -> str:
        block = self.block_at(address)
        if not block:
            return self.memory(address)[0]
        # A block shares its name with the pointer to it, so the two are numbered apart.
        name = f"the storage of {block.pointer}" if block.is_container else block.pointer
        name = "a lambda" if block.is_closure else name
        return self._unique(f" {name or 'a heap block'}", block.start).lstrip()

    def hardware_call(self, entry: Entry) -> str:
        """The call with its arguments, which are read from the frame."""
        functions = self._debug_info.functions if self._debug_info else ()
        function = next(each for each in functions if each.start <= entry.value < each.end)
        arguments = []
        for parameter in function.parameters:
            local = next(
                (each for each in function.locals if each.variable.name == parameter.name), None
            )
            start = entry.address + local.frame_offset if local else -1
            raw = entry.data[start : start + parameter.type.size] if start >= 0 else b""
            arguments.append(self.value(raw, parameter.type) or "…")
        return f"{function.name}({', '.join(arguments)})"

    def spun_on(self, watched: bytes, hardware_calls: dict[int, str]) -> str:
        """What a spinning loop reads, given a list of addresses."""
        python = {object_address(*key): key for key in self._python_labels}
        shared: list[str] = []
        local: list[str] = []
        locks: list[str] = []
        for address in memoryview(watched).cast("Q"):
            if address in hardware_calls:
                shared.append(f"{hardware_calls[address]}()")
            elif address in python:
                shared.append(self.python_state(python[address]))
            elif (block := self.block_at(address)) and block.is_hidden:
                continue
            elif address in self._fixed or self.is_known(address):
                name, kind = self.memory(address)
                if kind and kind.is_library and kind.is_opaque:
                    locks.append(name)
                else:
                    (local if self.is_local(address) else shared).append(name)
        return " or ".join(list(dict.fromkeys(shared or local or locks))[:3]) or "its condition"

    def value(self, raw: bytes, kind: CType | None) -> str | None:
        if kind and not kind.is_pointer:
            text = kind.format(raw)
            return self.number(int(text)) if text and text.isdigit() else text
        if len(raw) not in (1, 2, 4, 8):
            return None
        number = int.from_bytes(raw, sys.byteorder, signed=True)
        if not kind:
            return self.number(number)
        return "NULL" if not number else self._pointer(number, kind.pointee)

    def number(self, number: int) -> str:
        return self._pointer(number, None) if number in _LOOKS_LIKE_AN_ADDRESS else str(number)

    def block_at(self, address: int) -> Block | None:
        index = bisect_right(self._blocks, address + _RED_ZONE, key=lambda block: block.start)
        block = self._blocks[index - 1] if index else None
        return block if block and address < block.start + block.size + (1 << 20) else None

    def _pointer(self, address: int, pointee: CType | None) -> str:
        if self._debug_info and (function := self._debug_info.function_at(address - self._base)):
            return function
        block = self.block_at(address)
        if block and block.start + block.origin == address:
            return self.block(address)
        if found := self._variable_at(address):
            size = pointee.size if pointee else found[0].type.size if not found[1] else 0
            return f"&{self.memory(address, size)[0]}"
        if block:
            return f"&{self.memory(address, pointee.size if pointee else 0)[0]}"
        return str(address) if 0 < address < 4096 else "a pointer"

    def _variable_at(self, address: int) -> tuple[Variable, int] | None:
        if not self._debug_info:
            return None
        for storage in self._storage:
            if 0 <= address - storage.address < storage.value:
                found = self._debug_info.thread_local_at(address - storage.address)
                owner = self.threads[storage.thread]
                return found and (Variable(f"{owner}'s {found[0].name}", found[0].type), found[1])
        return self._locals.get(address) or self._debug_info.global_at(address - self._base)

    def _local_of(self, entry: Entry) -> tuple[Variable, int] | None:
        offset = entry.value - (entry.value >> 63 << 64)
        site = int.from_bytes(entry.data, sys.byteorder)
        return self._debug_info.local_at(site, offset) if self._debug_info else None

    def _in_block(self, block: Block, offset: int, size: int) -> tuple[str, CType | None]:
        if block.is_container and not block.element:
            return block.pointer, _CONTENTS
        name = block.pointer if block.is_container else self.block(block.start)
        if offset < block.origin and offset >= 0:
            return f"the reference count of {name}", None
        offset, element = offset - block.origin, block.element
        if not element:
            return f"byte {offset} of {name}", None
        path, part = _path(element, offset, size)
        if block.is_container:
            return name + "[0]" * (0 <= offset < element.size) + path, part
        if 0 <= offset < element.size and block.size - block.origin >= 2 * element.size:
            path = f"[0]{path}"
        if block.is_closure:
            return path.removeprefix(".") or "a lambda", part
        if block.is_referred_to:
            return name + path, part
        if not path:
            return f"*{name}", part
        return name + (f"->{path[1:]}" if path[0] == "." else path), part

    def _name_blocks(self, entries: list[Entry]) -> None:
        """Best is a global that never points elsewhere, then a local, then any other pointer."""
        targets = defaultdict(set)
        stores = [e for e in entries if e.event is Event.WRITE and len(e.data) == 8]
        for entry in stores:
            if address := int.from_bytes(entry.data, sys.byteorder):
                targets[entry.address].add(address)
        for entry in entries:
            if entry.event is Event.POINTER and (found := self._local_of(entry)):
                path, kind = found[0].type.path(found[1], 0)
                rank = 1 if found[0].name == "this" else 2
                self._offer(entry.address, found[0].name + path, kind, rank)
        # The C++ library moves pointers in code that has no hooks, so its reads count too.
        has_library = any(block.is_librarys for block in self._blocks)
        for _ in range(1 + has_library):  # a block may get its name after those that it leads to
            for entry in entries if has_library else stores:
                if entry.event is Event.LOCAL:
                    self.follow(entry)
                elif entry.event in (Event.READ, Event.WRITE) and len(entry.data) == 8:
                    self._offer_holder(entry, 3 if len(targets[entry.address]) == 1 else 1)
            self._locals.clear()

    def _offer_holder(self, access: Entry, rank: int) -> None:
        """Offers the place that was accessed as a name for the block that it points to."""
        target = int.from_bytes(access.data, sys.byteorder)
        holder = self.block_at(access.address)
        if not self.block_at(target):
            return
        if found := self._variable_at(access.address):
            path, kind = found[0].type.path(found[1], 0)
            self._offer(
                target, found[0].name + path, kind, 1 if self.is_local(access.address) else rank
            )
        elif holder and holder.is_container and not holder.element:
            self._offer(target, holder.pointer, _CONTENTS, 0)
        elif holder and holder.element and access.address >= holder.start + holder.origin:
            path, kind = holder.element.path(access.address - holder.start - holder.origin, 0)
            if holder.is_container and not path.startswith("["):
                path = f"[0]{path}"
            name = holder.pointer + path
            if holder.is_closure:
                name = path.removeprefix(".")
            elif not holder.is_referred_to and not path.startswith("["):
                name = f"{holder.pointer}->{path[1:]}" if path else f"(*{holder.pointer})"
            self._offer(target, name, kind, 1)

    def _offer(self, target: int, pointer: str, kind: CType, rank: int) -> None:
        block = self.block_at(target)
        if kind.is_opaque and not kind.is_library:
            return
        if not block or pointer.startswith("__") or _BORROWS.search(kind.name):
            return
        if kind.name == "std::condition_variable_any":
            pointer = f"the mutex inside {pointer}"
        origin = target - block.start
        is_container = kind.is_library and not kind.name.endswith("_ptr")
        element = (kind.holds or kind).pointee
        if is_container:
            fits = block.is_librarys and 0 <= origin < block.size
            origin, rank = 0, rank + 3 * (kind is not _CONTENTS)
        elif kind.name in ("std::shared_ptr", "std::weak_ptr"):
            # Its second pointer is to the counts, which are all that such a block begins with.
            fits = bool(element) and block.is_librarys == bool(origin) and origin < block.size
        else:
            fits = not origin and (kind.is_pointer or kind.is_library)
        rank += 3 * bool(element) + (kind is _CONTENTS)
        if fits and rank > block.rank:
            block.pointer, block.element, block.rank = pointer, element, rank
            block.origin, block.is_container = origin, is_container
            block.is_referred_to = kind.is_reference

    def _unique(self, name: str, owner: object) -> str:
        owners = self._owners[name]
        if owner not in owners:
            owners.append(owner)
        number = owners.index(owner) + 1
        return name if number == 1 else f"{name}#{number}"


def _path(kind: CType, offset: int, size: int) -> tuple[str, CType]:
    """An access that fits a single field is named after it, even if it is its struct's only one."""
    leaf = kind.path(offset, 0)
    return leaf if leaf[1].size == size and not leaf[1].bits else kind.path(offset, size)
