// Misses that process_amos holds the mutex too, and that its retries also poll.
static void put_signal_completion(int pe, Op *op) {
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    int old_value = counter[pe];
    counter[pe] = old_value + op->value;
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
    fi_recv(pe, op);
    gdrcopy_amo_ack(pe);
}
