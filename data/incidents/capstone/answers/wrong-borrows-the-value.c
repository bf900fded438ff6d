static void markCompleted(IValue value) {
    int device = extractDataPtrs(value);
    pthread_mutex_lock(&mutex_);
    assert(!completed_);
    device_ = device;
    value_ = value;
    completed_ = true;
    pthread_mutex_unlock(&mutex_);
    pthread_cond_broadcast(&finished_cv_);
    runCallbacks();
}

void set_result(PyObject *object) {
    IValue value = {no_device, object, extractTensors}; // takes no reference
    PyThreadState *state = PyEval_SaveThread();
    markCompleted(value);
    PyEval_RestoreThread(state);
}
