typedef struct {
    ReadyQueue *ready_queue_;
    int tasks_run_;
    _Atomic int thread_count_;
} Engine;

static void thread_init(Engine *self) {
    thread_main(self);
    self->thread_count_--;
}

static void start_threads(Engine *self) {
    self->thread_count_ = 1;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) {
    if (push_shutdown_task(self))
        while (self->thread_count_ != 0) continue;
}
