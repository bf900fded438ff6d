void add_done_callback(PyObject *function) {
    PyThreadState *state = PyEval_SaveThread();
    Callback callback = {callPython, Py_NewRef(function)}; // the GIL guards the count
    addCallback(callback);
    PyEval_RestoreThread(state);
}

// Returns what set_result was given, or else None.
PyObject *get_value(void) {
    PyThreadState *state = PyEval_SaveThread();
    PyObject *object = storedObject();
    PyEval_RestoreThread(state);
    return Py_NewRef(object ? object : Py_None);
}
