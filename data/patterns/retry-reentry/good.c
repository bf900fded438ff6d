#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int inbox = 2, total, acks;
static int slot_is_free; /* an earlier send still has the only slot */

static void reap_completions(void) { slot_is_free = 1; }

static void send_ack(void) {
    while (!slot_is_free)
        reap_completions(); /* leaves messages to the outer loop */
    slot_is_free = 0;
    acks++;
}

static void handle_message(void) {
    pthread_mutex_lock(&lock);
    total++;
    send_ack();
    pthread_mutex_unlock(&lock);
}

int main(void) {
    while (inbox > 0) {
        inbox--;
        handle_message();
    }
    return total == 2 && acks == 2 ? 0 : 1;
}
