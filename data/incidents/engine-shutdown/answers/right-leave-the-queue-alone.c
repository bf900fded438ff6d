// A worker that is gone needs no telling either, and it may have died with the queue locked.
static void stop_worker(Engine *self) {
    if (is_windows_dll || _reinitialize_engine) return;
    if (!push_shutdown_task(self)) return;
    pthread_mutex_lock(&self->finish_mutex_);
    while (self->thread_count_ > 0) pthread_cond_wait(&self->finish_, &self->finish_mutex_);
    pthread_mutex_unlock(&self->finish_mutex_);
}
