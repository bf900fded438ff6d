static MultiWait only = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

MultiWait *enter_scope(int count) {
    only.count_ = count;
    only.completed_count_ = 0;
    return &only;
}

void leave_scope(MultiWait *mwait) {}
