static void stop_worker(Engine *self) {
    if (push_shutdown_task(self)) {
        pthread_mutex_lock(&self->finish_mutex_);
        while (self->thread_count_ != 0)
            pthread_cond_wait(&self->finish_, &self->finish_mutex_);
        pthread_mutex_unlock(&self->finish_mutex_);
    }
}
