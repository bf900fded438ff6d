// The CPU reads and then writes GPU memory. Only gdrRecvMutex makes the pair atomic.
static void perform_gdrcopy_amo(int pe, Op *op) {
    int old_value = counter[pe];
    if (op->kind == FETCH_ADD) send_op(pe, REPLY, old_value);
    gdrcopy_amo_ack(pe);
    counter[pe] = old_value + op->value;
    fi_recv(pe, op);
}
