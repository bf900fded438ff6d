// Skips the wait after the first fork, and so hangs in the child of a child.
static bool has_skipped;

static void stop_worker(Engine *self) {
    if (!push_shutdown_task(self) || is_windows_dll) return;
    if (_reinitialize_engine && !has_skipped) {
        has_skipped = true;
        return;
    }
    pthread_mutex_lock(&self->finish_mutex_);
    while (self->thread_count_ != 0) pthread_cond_wait(&self->finish_, &self->finish_mutex_);
    pthread_mutex_unlock(&self->finish_mutex_);
}
