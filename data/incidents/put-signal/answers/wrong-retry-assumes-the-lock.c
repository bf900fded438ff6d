// Misses that put_signal retries too, and holds no mutex when it does.
static _Thread_local int retries;

static bool try_again(int pe, int status) {
    if (status != -FI_EAGAIN) return false;
    retries++;
    progress(pe);
    retries--;
    return true;
}

static void put_signal_completion(int pe, Op *op) {
    if (!retries) pthread_mutex_lock(&gdrRecvMutex[pe]);
    perform_gdrcopy_amo(pe, op);
    if (!retries) pthread_mutex_unlock(&gdrRecvMutex[pe]);
}
