// Waits for the other rank's call of that number, and checks that it is like ours.
static const int *finish(int rank, int n) {
    Call *ours = &calls[rank][n], *theirs = &calls[!rank][n];
    sem_wait(&theirs->sent);
    assert(ours->kind == theirs->kind && ours->count == theirs->count);
    return theirs->values;
}
