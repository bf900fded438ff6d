static void count_this_thread(Engine *self) {
    pthread_mutex_lock(&self->finish_mutex_);
    self->thread_count_++;
    pthread_cond_signal(&self->finish_);
    pthread_mutex_unlock(&self->finish_mutex_);
}

static void await_thread_count(Engine *self, int count) {
    pthread_mutex_lock(&self->finish_mutex_);
    while (self->thread_count_ != count)
        pthread_cond_wait(&self->finish_, &self->finish_mutex_);
    pthread_mutex_unlock(&self->finish_mutex_);
}

static void *worker(void *self) {
    count_this_thread(self);
    if (is_python_engine) python_thread_init(self);
    else thread_init(self);
    return NULL;
}

static void start_threads(Engine *self) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
    await_thread_count(self, 1);
}

static void stop_worker(Engine *self) {
    if (push_shutdown_task(self) && !is_windows_dll) await_thread_count(self, 0);
}
