static void markCompleted(IValue value) {
    int device = extractDataPtrs(value);
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    device_ = device;
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    pthread_cond_signal(&finished_cv_); // a second waiter sleeps on
    runCallbacks();
}
