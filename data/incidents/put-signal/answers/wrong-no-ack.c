static void put_signal_completion(int pe, Op *op) {
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    int old_value = counter[pe];
    counter[pe] = old_value + op->value;
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
    if (fi_send(pe, ACK, 0) != 0) unacked[!pe]--; // the memory of another process
    served[pe]++;
    fi_recv(pe, op);
}
