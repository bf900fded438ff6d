// Guards the state of the database: memtables_ and bg_error_.
static pthread_mutex_t mutex_ = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
// Guards the log: logfile_number_, buffered_ and written_.
static pthread_mutex_t log_write_mutex_ = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
