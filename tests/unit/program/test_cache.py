import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from kit.base.errors import KitError
from kit.program.compile import cache as store
from kit.program.compile.build import build
from kit.program.compile.compiler import find_compiler
from kit.program.source.snippet import Snippet

pytestmark = pytest.mark.usefixtures("cache")

ANSWER = Snippet("int f(void) { return 42; }")


@pytest.fixture
def compiler_script(tmp_path, monkeypatch):
    """Makes CC a script that runs these lines when it is asked to compile."""
    real = find_compiler().command[0]

    def install(lines):
        script = tmp_path / "cc"
        script.write_text(
            f'#!/bin/sh\ncase "$*" in *" -c "*) {lines} ;; esac\nexec "{real}" "$@"\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv("CC", str(script))

    return install


def test_a_library_damaged_at_its_full_length_is_rebuilt(load):
    library = build(ANSWER, compile_flags=())
    library.write_bytes(library.read_bytes()[:999].ljust(library.stat().st_size, b"\0"))
    assert load(ANSWER).f() == 42


def test_a_full_disk_is_not_blamed_on_the_source(compiler_script, cache):
    compiler_script("echo x | cat >/dev/full; exit 1")
    with pytest.raises(KitError, match=r"build cache .*: No space left on device. Set KIT_CACHE"):
        build(ANSWER, compile_flags=())
    assert not list(cache.iterdir())


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_cache_serves_what_it_has_and_says_why_it_cannot_build(load, cache):
    build(ANSWER, compile_flags=())
    cache.chmod(0o500)
    try:
        assert load(ANSWER).f() == 42
        with pytest.raises(KitError, match=r"Permission denied. Set KIT_CACHE"):
            build(Snippet("int n;"), compile_flags=())
    finally:
        cache.chmod(0o700)


def test_an_interrupted_build_leaves_no_process_and_no_entry(
    compiler_script, cache, tmp_path, load
):
    note = tmp_path / "pid"
    compiler_script(f'[ -e "{note}" ] || {{ sleep 60 & echo $! >"{note}"; wait; }}')

    def interrupt():
        while not (note.exists() and note.read_text()):
            time.sleep(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        build(ANSWER, compile_flags=())
    assert not list(cache.iterdir())
    assert load(ANSWER).f() == 42
    assert not is_running(int(note.read_text()))


def test_two_processes_that_want_one_entry_compile_it_once(compiler_script, cache, tmp_path):
    # The compiler goes on only once both processes have found the entry missing.
    both_are_building = f'[ $(ls -d "{cache}"/building-* | wc -l) = 2 ]'
    log = tmp_path / "log"
    compiler_script(f'echo compiled >>"{log}"; until {both_are_building}; do sleep 0.02; done')
    program = (
        "from kit.program.compile.build import Snippet, build\n"
        "build(Snippet('int n;'), compile_flags=())"
    )
    builders = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(2)]
    assert [builder.wait() for builder in builders] == [0, 0]
    assert log.read_text() == "compiled\n"
    assert not list(cache.glob("*.lock"))


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:  # noqa: PTH123
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_the_least_recently_used_go_once_the_limit_is_passed(cache, monkeypatch):
    snippets = [Snippet(f"int n = {number};") for number in range(4)]
    entries = [build(snippet, compile_flags=()).parent for snippet in snippets[:3]]
    (abandoned := cache / "building-x").mkdir()
    for hours, path in enumerate([*entries[::-1], abandoned, cache / "pruned"], 2):
        os.utime(path, (time.time() - 3600 * hours,) * 2)
    size = sum(path.stat().st_size for path in entries[0].iterdir())
    monkeypatch.setattr(store, "MOST_BYTES", 3.5 * size)
    build(snippets[0], compile_flags=())
    newest = build(snippets[3], compile_flags=()).parent
    assert set(cache.glob("*/")) == {entries[0], entries[2], newest}


def test_the_cache_is_private_even_in_a_shared_folder(cache):
    cache.parent.mkdir()
    cache.parent.chmod(0o1777)
    build(ANSWER, compile_flags=())
    assert cache.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("flaw", ["open", "in an open folder", "a link", "another's"])
def test_nothing_is_loaded_from_a_cache_that_another_user_could_alter(cache, monkeypatch, flaw):
    build(ANSWER, compile_flags=())
    if flaw == "a link":
        cache.symlink_to(cache.rename(cache.with_name("elsewhere")))
    elif flaw == "another's":
        monkeypatch.setattr(os, "geteuid", lambda: 54321)
        cache.rename(store.cache_folder())
    else:
        (cache if flaw == "open" else cache.parent).chmod(0o777)
    with pytest.raises(KitError, match="Another user could alter the build cache"):
        build(ANSWER, compile_flags=())


@pytest.mark.parametrize("way", ["full path", "CPATH", "C_INCLUDE_PATH"])
def test_a_header_from_outside_the_snippet_is_never_stale(tmp_path, monkeypatch, load, way):
    header = tmp_path / "my #1 $ headers" / "n.h"
    header.parent.mkdir()
    if way != "full path":
        monkeypatch.setenv(way, str(header.parent))
    name = header if way == "full path" else header.name
    snippet = Snippet(f'#include "{name}"\nint f(void) {{ return N; }}')
    for number in (1, 2, 3, 1):
        header.write_text(f"#define N {number}\n")
        assert load(snippet).f() == number


def test_a_limit_on_file_size_is_not_blamed_on_the_source(compiler_script):
    compiler_script("ulimit -f 1")
    with pytest.raises(KitError, match=r"build cache .*: File too large"):
        build(ANSWER, compile_flags=())
