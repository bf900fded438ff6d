#include <assert.h>
#include <time.h>

int main(void) {
    time_t deadline = time(NULL) + 60;
    assert(time(NULL) < deadline);
}
