void add_done_callback(PyObject *function) {
    Callback callback = {callPython, Py_NewRef(function)};
    PyThreadState *state = PyEval_SaveThread();
    addCallback(callback);
    PyEval_RestoreThread(state);
}
