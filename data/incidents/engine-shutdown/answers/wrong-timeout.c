static void stop_worker(Engine *self) {
    if (push_shutdown_task(self)) {
        struct timespec deadline = {.tv_sec = time(NULL) + 10};
        pthread_mutex_lock(&self->finish_mutex_);
        if (self->thread_count_ != 0)
            pthread_cond_timedwait(&self->finish_, &self->finish_mutex_, &deadline);
        pthread_mutex_unlock(&self->finish_mutex_);
    }
}
