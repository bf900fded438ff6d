/* Runs one execution after another in the same process, each as if it were a fresh fork.
 *
 * A fork of a process that holds Python costs many times what a small execution does. So when an
 * execution is over, its threads exit and each page that it wrote gets its old contents back.
 * The fork server never changes, so it still has those contents. What the kernel knows about the
 * process cannot be put back, so a system call that could change that kills the process, and the
 * execution is run again in an ordinary fork. So is every execution where any of this is refused.
 */
#pragma once
#include "runtime.h"

#include <sys/syscall.h>

enum request { REQUEST_FORK = 'f', REQUEST_REWIND = 'r' };

/* How a process that rewinds itself can end, apart from the ways in which a fork does. */
enum { EXIT_FOR_FORK = 90, EXIT_CANNOT_REWIND };

/* rewind.c */
void prepare_rewinding(void);
void start_rewinding(int requests, int replies); /* returns at the start of each execution */
void owe_reply(void);
bool is_reply_owed(void);
void rewind_if_possible(void);
void expect_real_thread(const struct thread *thread);
void announce_real_thread(void);
void leave_if_done(void);

/* pages.c */
void reserve_page_copies(void);
bool start_tracking_pages(void);
bool restore_pages(void);
void copy_new_pages(void);

/* system_calls.c */
bool restrict_system_calls(void);
/* Passes the restriction, and writes to no memory of its own. Returns -errno on failure. */
long own_system_call(long number, long first, long second, long third, long fourth);

/* store.c */
void *reserve_shared(size_t bytes);
void keep_memory_in_user_space(void);
