typedef struct {
    pthread_mutex_t mutex_;
    pthread_cond_t cv_;
    int count_;
    int completed_count_; // guarded by mutex_
    int tasks_;
    bool caller_left_;
} MultiWait;

static void unlock_and_maybe_destroy(MultiWait *mwait) {
    bool is_last = mwait->caller_left_ && mwait->tasks_ == 0;
    pthread_mutex_unlock(&mwait->mutex_);
    if (is_last) destroy(mwait);
}

void leave_scope(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->caller_left_ = true;
    unlock_and_maybe_destroy(mwait);
}

MultiWait *Completer(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->tasks_++;
    pthread_mutex_unlock(&mwait->mutex_);
    return mwait;
}

static void Done(MultiWait *mwait) {
    pthread_mutex_lock(&mwait->mutex_);
    mwait->completed_count_++;
    mwait->tasks_--;
    pthread_cond_broadcast(&mwait->cv_);
    unlock_and_maybe_destroy(mwait);
}
