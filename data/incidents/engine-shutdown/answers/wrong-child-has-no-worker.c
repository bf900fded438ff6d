// A forked child has no worker to wait for, but only because it never starts one.
static Engine *engine_with_worker;
static bool has_started;

static void start_threads(Engine *self) {
    if (has_started) return;
    has_started = true;
    engine_with_worker = self;
    self->thread_count_ = 1;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) {
    bool has_worker = engine_with_worker && !is_windows_dll && !_reinitialize_engine;
    engine_with_worker = NULL;
    if (!has_worker || !push_shutdown_task(self)) return;
    pthread_mutex_lock(&self->finish_mutex_);
    while (self->thread_count_ != 0) pthread_cond_wait(&self->finish_, &self->finish_mutex_);
    pthread_mutex_unlock(&self->finish_mutex_);
}
