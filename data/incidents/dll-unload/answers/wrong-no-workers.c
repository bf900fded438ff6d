static void get_threadpool(void) {
    pthread_mutex_lock(&mutex_);
    if (!threadpool_) threadpool_ = pthreadpool_create(1);
    pthread_mutex_unlock(&mutex_);
}
