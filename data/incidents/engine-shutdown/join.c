typedef struct {
    ReadyQueue *ready_queue_;
    int tasks_run_;
    pthread_t thread_;
} Engine;

static void start_threads(Engine *self) {
    pthread_create(&self->thread_, NULL, worker, self);
}

static void destroy_engine(Engine *self) {
    if (push_shutdown_task(self))
        pthread_join(self->thread_, NULL);
    free(self);
}
