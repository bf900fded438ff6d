// RocksDB's write-ahead log, cut down to two locks and the functions that need both.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdbool.h>

enum { OK, IO_ERROR };

// Guards the state of the database: memtables_ and bg_error_.
static pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
// Guards the log: logfile_number_, buffered_ and written_.
static pthread_mutex_t log_write_mutex_ = PTHREAD_MUTEX_INITIALIZER;

static int memtables_ = 1;
static int bg_error_ = OK;
static int logfile_number_ = 1;
static int buffered_; // records that are still in memory
static int written_;  // records that are on disk
static int last_log_; // the file that was last written to
static bool disk_is_full;

// Stands for a write to the current log file. The caller holds log_write_mutex_.
static int WriteBuffer(void) {
    last_log_ = logfile_number_;
    if (disk_is_full) return IO_ERROR;
    written_ += buffered_;
    buffered_ = 0;
    return OK;
}

// Remembers a failure, so that the database can refuse later writes.
static void WriteStatusCheck(int status) {
    if (status == OK) return;
    pthread_mutex_lock(&mutex_);
    bg_error_ = status;
    pthread_mutex_unlock(&mutex_);
}

// Writes the buffered records to the log file.
int FlushWAL(void) {
    pthread_mutex_lock(&log_write_mutex_);
    int status = WriteBuffer();
    if (status != OK) WriteStatusCheck(status);
    pthread_mutex_unlock(&log_write_mutex_);
    return status;
}

// Starts a new memtable, and a new log file to go with it.
void SwitchMemtable(void) {
    pthread_mutex_lock(&mutex_);
    memtables_++;
    pthread_mutex_lock(&log_write_mutex_);
    logfile_number_++;
    pthread_mutex_unlock(&log_write_mutex_);
    pthread_mutex_unlock(&mutex_);
}

void AddRecord(void) {
    pthread_mutex_lock(&log_write_mutex_);
    buffered_++;
    pthread_mutex_unlock(&log_write_mutex_);
}

bool has_error(void) {
    pthread_mutex_lock(&mutex_);
    bool failed = bg_error_ != OK;
    pthread_mutex_unlock(&mutex_);
    return failed;
}

// For scenarios, which call these while only one thread is running.
void set_disk_full(bool is_full) { disk_is_full = is_full; }
int records_written(void) { return written_; }
int logfile_number(void) { return logfile_number_; }
