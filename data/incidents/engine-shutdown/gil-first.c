// Gives the worker a Python thread state for life, so that tasks can call Python cheaply.
static void python_thread_init(Engine *self) {
    PyGILState_STATE gil = PyGILState_Ensure(); // takes the GIL
    PyThreadState *state = PyEval_SaveThread(); // drops it
    count_this_thread(self);
    thread_init(self);
    PyEval_RestoreThread(state); // takes it again
    PyGILState_Release(gil);
}

static void *worker(void *self) {
    if (is_python_engine) python_thread_init(self);
    else {
        count_this_thread(self);
        thread_init(self);
    }
    return NULL;
}
