// Safe against another signal, but not against a fetch_add, which reads and then writes.
static void put_signal_completion(int pe, Op *op) {
    counter[pe] += op->value;
    gdrcopy_amo_ack(pe);
    fi_recv(pe, op);
}
