static void markCompleted(IValue value) {
    int device = extractDataPtrs(value);
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    device_ = device;
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    pthread_cond_broadcast(&finished_cv_);
    if (callback_count_) callbacks_[0].run(callbacks_[0].argument);
}
