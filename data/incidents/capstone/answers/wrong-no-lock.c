static void markCompleted(IValue value) {
    assert(!completed_);
    device_ = extractDataPtrs(value);
    value_ = value;
    completed_ = true;
    pthread_cond_broadcast(&finished_cv_);
    runCallbacks();
}
