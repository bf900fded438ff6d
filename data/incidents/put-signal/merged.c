// The CPU reads and then writes GPU memory. Only gdrRecvMutex makes the pair atomic.
static void perform_gdrcopy_amo(int pe, Op *op) {
    bool is_fetch = op->kind == FETCH_ADD; // copied, since the card may refill the buffer
    int old_value = counter[pe];
    counter[pe] = old_value + op->value;
    fi_recv(pe, op);
    if (is_fetch) send_op(pe, REPLY, old_value);
    gdrcopy_amo_ack(pe);
}
