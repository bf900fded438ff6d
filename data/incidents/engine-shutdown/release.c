Engine *get_engine(void) {
    if (_reinitialize_engine) {
        // Upstream's release_workers(): the child has no workers to wait for.
        pthread_mutex_lock(&engine->finish_mutex_);
        engine->thread_count_ = 0;
        pthread_mutex_unlock(&engine->finish_mutex_);
        destroy_engine(engine);
        engine = NULL;
        _reinitialize_engine = false;
    }
    if (!engine) engine = calloc(1, sizeof *engine);
    return engine;
}
