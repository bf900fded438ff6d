static void markCompleted(IValue value) {
    PyGILState_STATE state = PyGILState_Ensure();
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    device_ = extractDataPtrs(value);
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    PyGILState_Release(state);
    pthread_cond_broadcast(&finished_cv_);
    runCallbacks();
}
