#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
char name[8] = "abc";
void *w(void *x) {
    name[1] = 'X';
    return 0;
}
int main(void) {
    char out[32];
    pthread_t t;
    pthread_create(&t, 0, w, 0);
    snprintf(out, 32, "%s %.1f", name, 1.0);
    pthread_join(t, 0);
    assert(out[1] == 'b');
}
