void add_done_callback(PyObject *function) {
    if (completed_) callPython(Py_NewRef(function));
}

PyObject *get_value(void) { return Py_NewRef(completed_ ? value_.object : Py_None); }
