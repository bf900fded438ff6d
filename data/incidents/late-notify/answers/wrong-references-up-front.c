typedef struct {
    pthread_mutex_t mutex_;
    pthread_cond_t cv_;
    int count_;
    int completed_count_; // guarded by mutex_
    atomic_int use_count_;
} MultiWait;

static void release(MultiWait *mwait) {
    if (atomic_fetch_sub(&mwait->use_count_, 1) == 1) destroy(mwait);
}

// The caller declares its local variable.
MultiWait *enter_scope(int count) {
    MultiWait *mwait = construct(count);
    mwait->use_count_ = 1 + count;
    return mwait;
}

// The caller returns or throws.
void leave_scope(MultiWait *mwait) {
    release(mwait);
}

// The caller is about to schedule a task, which is given the result.
MultiWait *Completer(MultiWait *mwait) {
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
