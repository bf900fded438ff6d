// The first half of the stream's destructor. The second half joins the worker.
void stop(void) {
    pthread_mutex_lock(&mtx);
    stop_flag = true;
    pthread_mutex_unlock(&mtx);
    pthread_cond_signal(&cv);
}
