"""Names from the code for the threads, locks and memory of one execution."""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass

from kit.explorer.journal import Entry
from kit.runtime.exchange import KEY_GIL, KEY_LIBRARY, KEY_LOADER, Event
from kit.runtime.python.sharing import object_address
from kit.runtime.scheduler import MAIN_THREAD
from kit.snippet.ctype import CType
from kit.snippet.debug_info import DebugInfo, Variable

_RED_ZONE = 64
_LOOKS_LIKE_AN_ADDRESS = range(1 << 44, 1 << 48)


@dataclass
class Block:
    start: int
    size: int
    pointer: str = ""  # an expression that leads to it
    element: CType | None = None
    rank: int = 0  # how good that name is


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
        spawned = [(0, MAIN_THREAD)]
        for entry in entries:
            if entry.event is Event.SPAWN:
                function = debug_info and debug_info.function_at(entry.value)
                spawned.append((entry.address, entry.data.decode() or function or "thread"))
            elif entry.event is Event.ALLOCATE:
                self._blocks.append(Block(entry.address, entry.value))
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
        if entry.event is Event.LOCAL and (found := self._local_of(entry)):
            self._locals[entry.address] = found

    def is_plumbing(self, entry: Entry) -> bool:
        """Whether this access, allocation or free is a detail that a trace leaves out."""
        return entry.event is Event.ALLOCATE and not entry.stack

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
        return self._unique(f" {block.pointer or 'a heap block'}", block.start).lstrip()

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
        for address in memoryview(watched).cast("Q"):
            if address in hardware_calls:
                shared.append(f"{hardware_calls[address]}()")
            elif address in python:
                shared.append(self.python_state(python[address]))
            elif address in self._fixed or self.is_known(address):
                (local if self.is_local(address) else shared).append(self.memory(address)[0])
        return " or ".join(list(dict.fromkeys(shared or local))[:3]) or "its condition"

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
        if block and block.start == address:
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
        name, element = self.block(block.start), block.element
        if not element:
            return f"byte {offset} of {name}", None
        path, part = _path(element, offset, size)
        if 0 <= offset < element.size and block.size >= 2 * element.size:
            path = f"[0]{path}"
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
                self._offer(entry.address, found[0].name + path, kind, 2)
        for entry in stores:
            found = self._variable_at(entry.address)
            holder = self.block_at(entry.address)
            target = int.from_bytes(entry.data, sys.byteorder)
            if found:
                path, kind = found[0].type.path(found[1], 0)
                rank = 3 if len(targets[entry.address]) == 1 else 1
                self._offer(target, found[0].name + path, kind, rank)
            elif holder and holder.element:
                path, kind = holder.element.path(entry.address - holder.start, 0)
                self._offer(target, holder.pointer + path.replace(".", "->", 1), kind, 1)

    def _offer(self, target: int, pointer: str, kind: CType, rank: int) -> None:
        block = self.block_at(target)
        rank += 3 * bool(kind.pointee)
        if block and block.start == target and kind.is_pointer and rank > block.rank:
            block.pointer, block.element, block.rank = pointer, kind.pointee, rank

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
