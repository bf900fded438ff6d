typedef struct {
    ReadyQueue *ready_queue_;
    int tasks_run_;
    int thread_count_;
    pthread_mutex_t finish_mutex_;
    pthread_cond_t finish_;
} Engine;

static void thread_init(Engine *self) {
    thread_main(self);
    pthread_mutex_lock(&self->finish_mutex_);
    self->thread_count_--;
    pthread_cond_signal(&self->finish_);
    pthread_mutex_unlock(&self->finish_mutex_);
}

static void start_threads(Engine *self) {
    self->thread_count_ = 1;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) {
    if (push_shutdown_task(self)) {
        pthread_mutex_lock(&self->finish_mutex_);
        while (self->thread_count_ != 0)
            pthread_cond_wait(&self->finish_, &self->finish_mutex_);
        pthread_mutex_unlock(&self->finish_mutex_);
    }
}
