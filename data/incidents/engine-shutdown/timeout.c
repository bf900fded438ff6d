static void stop_worker(Engine *self) {
    if (push_shutdown_task(self) && !is_windows_dll) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += 10;
        pthread_mutex_lock(&self->finish_mutex_);
        while (self->thread_count_ != 0)
            if (pthread_cond_timedwait(&self->finish_, &self->finish_mutex_, &deadline)) break;
        pthread_mutex_unlock(&self->finish_mutex_);
    }
}
