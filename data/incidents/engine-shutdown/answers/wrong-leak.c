// Hides the engine from at_exit.
static void forget_engine(void) {
    engine = NULL;
}

static void start_threads(Engine *self) {
    atexit(forget_engine);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) {
    push_shutdown_task(self);
}
