/* Keeps what Python lends it. */
#include <pthread.h>
#include <string.h>

struct message {
    const char *text;
};

static const char *kept;
static int (*handler)(void);
static pthread_t thread;

void keep(const char *text) {
    kept = text;
}

void keep_text_of(const struct message *message) {
    kept = message->text;
}

int first(void) {
    return kept[0];
}

void clear(char *buffer, size_t size) {
    memset(buffer, 0, size);
}

void set_handler(int (*function)(void)) {
    handler = function;
}

int fire(void) {
    return handler();
}

static void *work(void *counter) {
    ++*(int *)counter;
    return NULL;
}

void start(int *counter) {
    pthread_create(&thread, NULL, work, counter);
}

void finish(void) {
    pthread_join(thread, NULL);
}
