// There is nothing to wait for, but only because no task reaches the engine.
static ReadyQueue *worker_queue;

static void thread_init(Engine *self) {
    ReadyQueue *queue = worker_queue;
    while (pop(queue) != SHUTDOWN) {
        pthread_mutex_lock(&queue->mutex_);
        queue->gradient = 2 * queue->x;
        pthread_cond_broadcast(&queue->changed_);
        pthread_mutex_unlock(&queue->mutex_);
    }
}

static void start_threads(Engine *self) {
    pthread_t thread;
    worker_queue = self->ready_queue_;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) { push_shutdown_task(self); }
