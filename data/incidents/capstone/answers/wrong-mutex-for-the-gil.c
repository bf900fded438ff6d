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

// Returns what set_result was given, or else None.
PyObject *get_value(void) {
    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(&mutex_);
    // The mutex keeps other readers away from the count, but not Python itself.
    PyObject *object = Py_NewRef(value_.object ? value_.object : Py_None);
    pthread_mutex_unlock(&mutex_);
    PyEval_RestoreThread(state);
    return object;
}
