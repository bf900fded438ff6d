static void markCompleted(IValue value) {
    int device = extractDataPtrs(value);
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    device_ = device;
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    runCallbacks();
    pthread_cond_broadcast(&finished_cv_);
}
