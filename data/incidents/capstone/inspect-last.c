static void markCompleted(IValue value) {
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    device_ = extractDataPtrs(value);
    pthread_cond_broadcast(&finished_cv_);
    runCallbacks();
}
