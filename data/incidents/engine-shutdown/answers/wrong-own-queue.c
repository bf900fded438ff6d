// An idle worker never touches the engine. One that has just taken a task does.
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
