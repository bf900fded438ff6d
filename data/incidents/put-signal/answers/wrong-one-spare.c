static _Thread_local bool is_inside;
static _Thread_local Op *spare;

static void put_signal_completion(int pe, Op *op) {
    if (is_inside) {
        spare = op;
        return;
    }
    is_inside = true;
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    for (; op; op = spare) {
        spare = NULL;
        perform_gdrcopy_amo(pe, op);
    }
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
    is_inside = false;
}
