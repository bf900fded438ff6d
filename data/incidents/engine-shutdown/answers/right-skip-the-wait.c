static void stop_worker(Engine *self) {
    bool worker_is_gone = is_windows_dll || _reinitialize_engine;
    if (push_shutdown_task(self) && !worker_is_gone) {
        pthread_mutex_lock(&self->finish_mutex_);
        while (self->thread_count_ != 0)
            pthread_cond_wait(&self->finish_, &self->finish_mutex_);
        pthread_mutex_unlock(&self->finish_mutex_);
    }
}
