Engine *get_engine(void) {
    if (_reinitialize_engine) {
        engine = NULL;
        _reinitialize_engine = false;
    }
    if (!engine) engine = calloc(1, sizeof *engine);
    return engine;
}

// The engine outlives every thread, and the system takes its memory back.
__attribute__((destructor)) static void at_exit(void) {}
