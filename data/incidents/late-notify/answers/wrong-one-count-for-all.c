static atomic_int use_count;

static void release(MultiWait *mwait) {
    if (atomic_fetch_sub(&use_count, 1) == 1) destroy(mwait);
}

MultiWait *enter_scope(int count) {
    MultiWait *mwait = construct(count);
    use_count = 1;
    return mwait;
}

void leave_scope(MultiWait *mwait) {
    release(mwait);
}

MultiWait *Completer(MultiWait *mwait) {
    use_count++;
    return mwait;
}

static void Done(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->completed_count_++;
    bool notify = mwait->completed_count_ >= mwait->count_;
    pthread_mutex_unlock(&mwait->mutex_);
    if (notify) pthread_cond_broadcast(&mwait->cv_);
    release(mwait);
}
