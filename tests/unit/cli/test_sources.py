"""`kit check` on C as people really have it: old, preprocessed, or saved by another editor."""

import json
import subprocess

import pytest

from kit.cli import main
from kit.program.compile.compiler import find_compiler

COUNTING = """\
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
atomic_int count, done;
void *add(void *unused) { /* déjà vu */
    count = count + 1;
    done++;
    return 0;
}
int main(int argc, char **argv, char **envp) {
    pthread_t threads[2];
    assert(argc == 1 && argv[0][0] && !argv[1] && !envp[0]);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], 0, add, 0);
    while (done < 2) {
    }
    assert(count >= LEAST);
}
"""
LEGACY = """\
#include <assert.h>
#include <pthread.h>
typedef int bool;
typedef enum { false, true } truth;
int shared; int shared;
pthread_mutex_t lock;
static total;
inline int twice(int n) { return 2 * n; }
int getline(int n) { return n; }
void add(amount) int amount; {
    register i;
    pthread_mutex_lock(&lock);
    for (i = 0; i < 1; i++) total += twice(amount);
    pthread_mutex_unlock(&lock);
    return 0;
}
void main() {
    pthread_t t;
    char *text = malloc(8);
    pthread_create(&t, 0, add, 1);
    add(getline(2));
    pthread_join(t, 0);
    strcpy(text, "ok");
    printf("%s\\n", text);
    assert(total == EXPECTED);
    exit(0);
}
"""
ALLOCATING = """\
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
struct pair { long a, b, c; } shared;
static long first(struct pair pair) { return pair.a; }
int main(void) {
    void *page;
    assert(posix_memalign(&page, 3, 8) == EINVAL && !posix_memalign(&page, 4096, 8));
    assert(!reallocarray(0, -1ul / 2, 4) && errno == ENOMEM);
    char *blocks[] = {page, aligned_alloc(64, 64), memalign(256, 8), valloc(8), pvalloc(8),
                      reallocarray(strdup("abc"), 4, 4), strndup("abc", 2), calloc(2, 4)};
    assert((long)page % 4096 + (long)blocks[1] % 64 + (long)blocks[2] % 256 == 0);
    assert(malloc_usable_size(blocks[4]) >= 4096 && !strcmp(blocks[5], "abc"));
    memset(alloca(32), 0, 32);
    assert(first(shared) == 0);
    for (int i = 0; i < 8; i++)
        free(blocks[i]);
    return AFTERWARDS;
}
"""


@pytest.fixture
def check(capsys, tmp_path):
    def run(files, *flags):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        main(["check", "--json", *flags, *(str(tmp_path / name) for name in files)])
        out, error = capsys.readouterr()
        return json.loads(out)["summary"] if out else error

    return run


def test_legacy_c_runs(check):
    assert check({"old.c": LEGACY}, "-DEXPECTED=6").startswith("Passed")
    assert check({"old.c": LEGACY}, "-DEXPECTED=5").startswith("Assertion")


@pytest.mark.parametrize(
    ("name", "least", "start"), [("a.i", 1, "Passed"), ("a.c", 2, "Assertion")]
)
def test_a_preprocessed_file_runs_and_its_loops_are_spins(check, name, least, start):
    headers = "".join(f"#include <{h}.h>\n" for h in ("stdio", "stdlib", "string", "unistd"))
    command = [*find_compiler().command, "-std=gnu11", "-E", f"-DLEAST={least}", "-xc", "-"]
    text = subprocess.run(
        command, input=(headers + COUNTING).encode(), capture_output=True, check=True
    )
    assert check({name: text.stdout}).startswith(start)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_how_and_where_a_file_was_saved_does_not_matter(check, encoding):
    saved = COUNTING.replace("\n", "\r\n").encode(encoding)
    summary = check({"mes essais/compté à deux.c": saved}, "-DLEAST=2")
    assert summary.endswith("“count >= LEAST” at compté à deux.c:17.")


@pytest.mark.parametrize(("length", "start"), [(4, "Passed"), (5, "Assertion")])
def test_latin_1_is_checked_as_the_compiler_sees_it(check, tmp_path, length, start):
    source = f"""#include <assert.h>
        #include <string.h>
        struct pair {{ long a, b, c; }} shared;
        long first(const char *text, struct pair pair) {{ return strlen(text) + pair.a; }}
        #define FIRST(text) first(text, shared)
        int main(void) {{ char *text = "déjà"; assert(FIRST("café") == {length}); }}
    """
    page = tmp_path / "page.html"
    assert check({"a.c": source.encode("latin-1")}, "--html", str(page)).startswith(start)
    assert start == "Passed" or "déjà" in page.read_text("utf-8")


def test_the_whole_allocation_family_is_followed(check):
    assert check({"a.c": ALLOCATING}, "-DAFTERWARDS=0").startswith("Passed")
    assert check({"a.c": ALLOCATING}, "-DAFTERWARDS=*blocks[1]").startswith("Use after free")


def test_files_share_common_symbols_and_their_own_library_names(check):
    first = "int n;\nint random(void);\nint main(void) { n = 1; return random() - 1; }"
    assert check({"a.c": first, "b.c": "int n;\nint random(void) { return n; }"}).startswith(
        "Passed"
    )


@pytest.mark.parametrize(("use", "start"), [("LOOK()", "Data race"), ("look(mine)", "Passed")])
def test_a_struct_that_is_copied_inside_a_macro_is_read(check, use, start):
    source = f"""
        #include <assert.h>
        #include <pthread.h>
        struct pair {{ long a, b, c; }} shared, mine;
        long look(struct pair pair) {{ return pair.a; }}
        #define LOOK() look(shared)
        void *change(void *unused) {{ shared.b = 1; return 0; }}
        int main(void) {{
            pthread_t t;
            pthread_create(&t, 0, change, 0);
            assert({use} == 0);
            return pthread_join(t, 0);
        }}
    """
    assert check({"a.c": source}).startswith(start)


@pytest.mark.parametrize("name", ["big.c", "big.py"])
def test_a_huge_source_is_refused(check, name):
    assert "limit of 2 MB" in check({name: "\n" * 2_000_001})
