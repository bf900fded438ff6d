void leave_scope(MultiWait *mwait) {}
