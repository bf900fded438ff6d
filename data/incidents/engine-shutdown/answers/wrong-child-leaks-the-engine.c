Engine *get_engine(void) {
    if (!engine || _reinitialize_engine) engine = calloc(1, sizeof *engine);
    _reinitialize_engine = false;
    return engine;
}

static void stop_worker(Engine *self) {
    if (!push_shutdown_task(self) || is_windows_dll) return;
    pthread_mutex_lock(&self->finish_mutex_);
    while (self->thread_count_ != 0) pthread_cond_wait(&self->finish_, &self->finish_mutex_);
    pthread_mutex_unlock(&self->finish_mutex_);
}
