__attribute__((destructor)) static void ThreadPool_destructor(void) {}
