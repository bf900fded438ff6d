static void stop_worker(Engine *self) {
    if (push_shutdown_task(self) && !is_windows_dll && !_reinitialize_engine) {
        while (self->thread_count_ != 0) continue;
    }
}
