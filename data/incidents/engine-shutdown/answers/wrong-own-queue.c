// A worker with no task never touches the engine, so there is nothing to wait for.
static ReadyQueue *worker_queue;

static void thread_init(Engine *self) {
    ReadyQueue *queue = worker_queue;
    while (pop(queue) != SHUTDOWN) {
        int gradient = evaluate_function(self, queue->x);
        pthread_mutex_lock(&queue->mutex_);
        queue->gradient = gradient;
        pthread_cond_broadcast(&queue->changed_);
        pthread_mutex_unlock(&queue->mutex_);
    }
}

static void start_threads(Engine *self) {
    worker_queue = self->ready_queue_;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) {
    push_shutdown_task(self);
}
