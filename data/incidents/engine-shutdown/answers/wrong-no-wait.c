static void stop_worker(Engine *self) {
    push_shutdown_task(self);
}
