"""The running library reports where things really are, and the debug information must agree."""

import ctypes
import struct

import pytest

from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.prototypes import open_library
from kit.program.source.snippet import Snippet

SOURCE = """\
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
extern char __ehdr_start __attribute__((visibility("hidden")));
#define OFFSET(p) ((char *)(p) - &__ehdr_start)
static long caller(void) { return OFFSET(__builtin_return_address(0)) - 1; }
long here(void) {
    return caller();
}
typedef struct node { struct node *next; int id; unsigned epoch; } node;
extern node nodes[];
node nodes[3] = {[2] = {0, -5, 1}};
static struct { pthread_mutex_t lock; short grid[2][3]; union { char c; long l; }; } state;
struct { unsigned a : 3; int b : 9; int pad; unsigned alone : 2; } flags = {5, -3, 0, 2};
struct { int n; int rest[]; } flexible = {1, {2, 3}};
const _Atomic int atomic = -7;
atomic_bool ready = true;
enum colour { RED = -1, BLUE = 200 } colours[3] = {RED, BLUE, 9};
unsigned char byte = 200;
char letter = 'x', word[8] = "hi";
float ratio = 0.1f;
int many[100];
void *anything;
long state_offset(void) { return OFFSET(&state); }
long counter_offset(void) { static int counter; return OFFSET(&counter); }
void frame(long *pc, long *offsets, int count) {
    char *fp = __builtin_frame_address(0);
    node outer;
    int variable[count];
    { long first; offsets[0] = (char *)&first - fp; pc[0] = caller(); }
    { long second; offsets[1] = (char *)&second - fp; pc[1] = caller(); }
    offsets[2] = (char *)&outer.epoch - fp;
    offsets[3] = (char *)&count - fp;
    pthread_mutex_trylock(&state.lock);
}
"""


class Probe:
    def __init__(self, flags):
        path = build(Snippet(SOURCE), compile_flags=flags)
        DebugInfo.load(path)
        self.info = DebugInfo.load(path)  # the stored copy
        self.lib = open_library(path, self.info)
        self.types = {variable.name: variable.type for _, _, variable in self.info.globals}

    def read(self, name, offset=0, size=None):
        size = self.types[name].size if size is None else size
        raw = bytes((ctypes.c_char * (offset + size)).in_dll(self.lib, name))[offset:]
        path, part = self.types[name].path(offset, size)
        return path, part.format(raw)


@pytest.fixture(params=["-gdwarf-4", "-gdwarf-5"])
def probe(request, compiler):
    return Probe([request.param])


def test_code_addresses(probe):
    info, pc = probe.info, probe.lib.here()
    assert (str(info.location(pc)), info.location(pc).function) == ("snippet.c:8", "here")
    assert info.function_at(pc) == "here"
    assert info.location(0) is info.location(1 << 40) is info.function_at(1 << 40) is None
    assert [start for start, _ in info.lines] == sorted({start for start, _ in info.lines})
    assert info.imports == {"pthread_mutex_trylock"}
    assert info.exports == {"here", "state_offset", "counter_offset", "frame"}


def test_variables(probe):
    pc, offsets = (ctypes.c_long * 2)(), (ctypes.c_long * 4)()
    probe.lib.frame(pc, offsets, 2)
    found = [
        probe.info.global_at(probe.lib.state_offset() + 9),
        probe.info.global_at(probe.lib.counter_offset()),
        probe.info.local_at(pc[0], offsets[0]),
        *(probe.info.local_at(pc[1], offset) for offset in offsets[1:]),
    ]
    assert [(variable.name, offset) for variable, offset in found] == [
        *[("state", 9), ("counter", 0)],
        *[("first", 0), ("second", 0), ("outer", 12), ("count", 0)],
    ]
    assert probe.info.global_at(0) is probe.info.local_at(pc[0], 4096) is None


def test_paths(probe):
    def path(name, offset, size):
        text, part = probe.types[name].path(offset, size)
        return text, part.name

    lock = probe.types["state"].members[0].type.size
    assert path("nodes", 40, 4) == ("[2].id", "int")
    assert path("nodes", 32, 16) == ("[2]", "node")
    assert path("nodes", 32, 0) == ("[2].next", "struct node *")
    assert path("nodes", 40, 8) == ("[2]", "node")
    assert path("nodes", 0, 32) == ("", "node[3]")
    assert path("state", 0, 0) == path("state", 8, 4) == (".lock", "pthread_mutex_t")
    assert path("state", lock + 8, 2)[0] == ".grid[1][1]"
    assert [path("state", lock + 16, size)[0] for size in (1, 8)] == [".c", ".l"]
    node = probe.types["nodes"].path(0, 0)[1].pointee
    assert node.members[0].type.pointee is node
    assert node.path(16 + 8, 4)[0] == "[1].id"
    assert probe.types["anything"].pointee is None


def test_values(probe):
    assert probe.read("nodes", 32, 16) == ("[2]", "{next=NULL, id=-5, epoch=1}")
    assert probe.read("nodes", 32, 8) == ("[2].next", None)
    assert probe.read("flags", 0, 2) == ("", "{a=5, b=-3}")
    assert probe.read("flags", 8, 1) == (".alone", "2")
    assert probe.read("flexible", 8, 4) == (".rest[1]", "3")
    values = {
        "atomic": "-7",
        "ready": "true",
        "colours": "{RED, BLUE, 9}",
        "byte": "200",
        "letter": "'x'",
        "word": '"hi"',
        "ratio": "0.1",
        "many": "{0, 0, 0, 0, 0, 0, …}",
        "flags": "{a=5, b=-3, pad=0, alone=2}",
    }
    assert {name: probe.read(name)[1] for name in values} == values
    node = probe.types["nodes"].element
    assert node.format(struct.pack("PiI", 0xBEEF, 1, 2)) == "{next=…, id=1, epoch=2}"


def test_a_files_own_line_markers_do_not_hide_its_lines():
    snippet = Snippet('# 70 "/elsewhere/other.c"\nint f(void) { return 1; }')
    lines = DebugInfo.load(build(snippet, compile_flags=())).lines
    assert {str(place) for _, place in lines if place} == {"snippet.c:2"}


def test_thread_locals_are_found_by_their_offset_in_the_block(compiler):
    source = """
        _Thread_local struct { long depth; int flags[3]; } state = {1};
        int plain;
        long counter_from_state(void) {
            static _Thread_local short counter;
            return (char *)&counter - (char *)&state;
        }
    """
    path = build(Snippet(source), compile_flags=())
    info = DebugInfo.load(path)
    counter = open_library(path, info).counter_from_state()
    found = [info.thread_local_at(offset) for offset in (0, 12, counter + 1)]
    assert [(variable.name, at) for variable, at in found] == [
        ("state", 0),  # the only one with an initial value, so it comes first
        ("state", 12),
        ("counter", 1),
    ]
    assert info.thread_local_at(counter + 2) is None
    assert [variable.name for _, _, variable in info.globals] == ["plain"]
