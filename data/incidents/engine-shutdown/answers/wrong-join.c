static pthread_t thread;

static void start_threads(Engine *self) {
    pthread_create(&thread, NULL, worker, self);
}

static void stop_worker(Engine *self) {
    if (push_shutdown_task(self) && !is_windows_dll && !_reinitialize_engine) {
        pthread_join(thread, NULL);
    }
}
