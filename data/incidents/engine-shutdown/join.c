typedef struct {
    ReadyQueue *ready_queue_;
    int tasks_run_;
    pthread_t thread_;
} Engine;

static void start_threads(Engine *self) {
    pthread_create(&self->thread_, NULL, worker, self);
}

static void stop_worker(Engine *self) {
    if (push_shutdown_task(self))
        pthread_join(self->thread_, NULL);
}
