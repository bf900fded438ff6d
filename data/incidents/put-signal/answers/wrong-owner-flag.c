// Misses that process_amos holds the mutex too, and that its retries also poll.
static _Thread_local bool is_inside[2];

static void put_signal_completion(int pe, Op *op) {
    if (is_inside[pe]) {
        perform_gdrcopy_amo(pe, op);
        return;
    }
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    is_inside[pe] = true;
    perform_gdrcopy_amo(pe, op);
    is_inside[pe] = false;
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
}
