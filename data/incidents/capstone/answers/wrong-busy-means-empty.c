void add_done_callback(PyObject *function) {
    Callback callback = {callPython, Py_NewRef(function)};
    PyThreadState *state = PyEval_SaveThread();
    addCallback(callback);
    PyEval_RestoreThread(state);
}

// Takes a busy mutex for the completer's, though a waiter may have it long afterwards.
static void *storedObject(void) {
    if (pthread_mutex_trylock(&mutex_) != 0) return NULL;
    void *object = value_.object;
    pthread_mutex_unlock(&mutex_);
    return object;
}
