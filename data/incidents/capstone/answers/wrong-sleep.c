#include <unistd.h>

static void markCompleted(IValue value) {
    usleep(1000);
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    device_ = extractDataPtrs(value);
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    pthread_cond_broadcast(&finished_cv_);
    runCallbacks();
}
