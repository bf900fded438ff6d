import os
import threading

import pytest

import kit
from kit.base.errors import KitError
from kit.program.compile.build import build
from kit.program.debuginfo.debug_info import DebugInfo
from kit.program.debuginfo.prototypes import open_library
from kit.program.source.snippet import Snippet

FILES = {
    "device.h": "enum { PORTS = 2 };\nvoid ring(int port);\nint rings(int port);\n",
    "device.c": """\
#include "device.h"
static volatile int counts[PORTS];
static int next(int count) { return count + 1; }
void ring(int port) { counts[port] = next(rings(port)); }
int rings(int port) { return counts[port]; }
""",
    "driver.c": """\
#include "device.h"
static int next(int port) { return port % PORTS; }
void notify(int port, int times) { while (times--) ring(next(port)); }
""",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def driver(folder):
    return Snippet.from_files(folder / "driver.c", hardware=folder / "device.c")


def ringing(first, second, times=1):
    def scenario(lib):
        other = threading.Thread(target=lib.notify, args=(second, times))
        other.start()
        lib.notify(first, times)
        other.join()
        assert lib.rings(0) + lib.rings(1) == 2 * times

    return scenario


def test_a_call_is_one_step_that_conflicts_by_what_it_touches(driver, folder, usual_cache):
    same, apart = (kit.explore(ringing(0, port), driver) for port in (0, 1))
    assert (same.verdict, same.executions) == ("passed", 2)
    assert (apart.verdict, apart.executions) == ("passed", 1)
    as_software = Snippet.from_files(folder / "driver.c", folder / "device.c")
    assert kit.explore(ringing(0, 0), as_software).verdict.is_failure


def test_two_calls_are_not_one_step(driver, usual_cache):
    checking = driver.variant("void notify(int port, int times) { if (!rings(port)) ring(port); }")

    def once(lib):
        other = threading.Thread(target=lib.notify, args=(0, 1))
        other.start()
        lib.notify(0, 1)
        other.join()
        assert lib.rings(0) == 1

    assert kit.explore(once, checking, keep_going=True).failing == "some"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_with_no_scheduler_calls_exclude_each_other(folder, compiler, level):
    yielding = FILES["device.c"].replace("{ return count", "{ sched_yield(); return count")
    (folder / "device.c").write_text(f"#include <sched.h>\n{yielding}")
    driver = Snippet.from_files(folder / "driver.c", hardware=folder / "device.c")
    path = build(driver, compile_flags=[level])
    ringing(0, 0, times=500)(open_library(path, DebugInfo.load(path)))


def test_a_forked_child_can_use_the_hardware(driver, usual_cache):
    def forking(lib):
        other = threading.Thread(target=lib.notify, args=(0, 200_000))
        other.start()
        if not (child := os.fork()):
            lib.ring(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        other.join()

    assert kit.run_native(forking, driver, runs=5).clean == 5


@pytest.mark.parametrize(
    ("source", "name"),
    [("void ring(int port) {}", "ring"), ("int counts;", "counts"), ("#define PORTS 3", "PORTS")],
)
def test_a_variant_cannot_change_the_hardware(driver, source, name):
    with pytest.raises(KitError, match=f"defines {name}, which belongs to the hardware"):
        driver.variant(source)


def test_a_variant_keeps_the_hardware_and_replaces_only_its_own_static(driver, load):
    swapped = driver.variant("void ring(int port);\nstatic int next(int port) { return !port; }")
    assert swapped.program.hardware_sources == ("device.c",)
    assert repr(swapped.show("device.c")) == repr(driver.show("device.c"))
    assert repr(swapped.show("device.c")).startswith('1  #include "device.h"\n2  static')
    lib = load(swapped)
    lib.notify(0, 3)
    assert (lib.rings(0), lib.rings(1)) == (0, 3)


def test_bad_hardware_names_its_cause(folder):
    for hardware, message in [
        (folder / "driver.c", "leave it out of the other files"),
        (folder / "absent.c", "Cannot read"),
        ([folder / "device.c"], "one C file's path, not a list"),
    ]:
        with pytest.raises(KitError, match=message):
            Snippet.from_files(folder / "driver.c", hardware=hardware)
