#include <assert.h>

static int remember(int is_first) {
    int slot;
    if (is_first)
        slot = 7;
    return slot;
}

int main(void) {
    remember(1);
    assert(remember(0) == 7);
}
