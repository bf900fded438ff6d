import kit

USES_A_FREED_BLOCK = """
#include <pthread.h>
#include <stdlib.h>
struct box { _Atomic int a, b, c, d; } *box;
void *fill(void *arg) {
    box->a = 1;
    box->b = 1;
    box->c = 1;
    box->d = 1;
    return arg;
}
void run(void) {
    pthread_t thread;
    box = malloc(sizeof *box);
    pthread_create(&thread, NULL, fill, NULL);
    free(box);
    pthread_join(thread, NULL);
}
"""


def test_a_cell_counts_what_it_does_not_list_and_keeps_names_whole():
    table = kit.compare({"run": lambda lib: lib.run()}, {"it": kit.Snippet(USES_A_FREED_BLOCK)})
    page = table._repr_html_()
    assert page.count("•") == 3
    assert f"and {len(table['it'].failures) - 2} more" in page
    assert '<span style="white-space:nowrap">box-&gt;' in page


def test_the_context_of_a_diff_stops_at_the_edge_of_the_definition():
    before = "int above;\nint f(void) {\n    return 1;\n}\n\n// Unrelated.\nint below;\n"
    lines = repr(kit.Snippet(before).variant("int f(void) {\n    return 2;\n}").diff()).split("\n")
    code = [" ".join(line.split()[1:]) for line in lines]
    assert code == ["int f(void) {", "- return 1;", "+ return 2;", "}"]
