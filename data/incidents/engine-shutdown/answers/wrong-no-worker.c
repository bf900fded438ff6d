static void start_threads(Engine *self) {}
