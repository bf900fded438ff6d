#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
void check(void) {
    assert(0);
}
int main(void) {
    atexit(check);
    pthread_exit(0);
}
