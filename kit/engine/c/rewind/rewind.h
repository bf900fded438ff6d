/* Runs one execution after another in the same process, each as if it were a fresh fork.
 *
 * A fork of a process that holds Python costs many times what a small execution does. So when an
 * execution is over, its threads exit and each page that it wrote gets its old contents back.
 * The fork server never changes, so it still has those contents. What the kernel knows about the
 * process cannot be put back, so a system call that could change that kills the process, and the
 * execution is run again in an ordinary fork. So is every execution where any of this is refused.
 *
 * While it has one thread, an execution can also keep a checkpoint, which is a copy of the pages
 * that differ from the checkpoint before. A later execution may then start from there.
 *
 * Invariants:
 * - What has to outlast a rewind is in shared memory, which is never put back.
 * - Pages are put back only when the main thread is the last, and is on a stack of its own.
 * - Nothing here knows of the scheduler. A thread is just its number, and main's is 0.
 */
#pragma once
#include <stddef.h>

#include "arch/arch.h"
#include "protocol/exchange.h"

/* How a process that rewinds itself can end, apart from the ways in which a fork does. */
enum { EXIT_FOR_FORK = 90, EXIT_CANNOT_REWIND };

/* rewind.c */
void prepare_rewinding(void *(*reserve_shared)(size_t bytes));
void keep_memory_in_user_space(void);
void start_rewinding(int requests, int replies); /* returns at the start of each execution */
/* Returns true each time that a later execution starts here, which `is_usable` has to allow. */
bool keep_checkpoint(word position, bool (*is_usable)(word position));
void stay_on_this_core(void);
void owe_reply(void);
bool is_reply_owed(void);
void expect_real_thread(word id);
void announce_real_thread(word id);
bool reply_and_begin_rewinding(void); /* if it can, each thread must then call leave_if_done */
void leave_if_done(word id, bool has_ended);

/* pages.c */
void reserve_page_copies(void *(*reserve_shared)(size_t bytes));
bool start_tracking_pages(void);
bool save_pages(void);
word count_saved_pages(void);
void drop_saved_pages(word kept);
bool restore_pages(void); /* as they were last saved, or else at the fork */
void copy_new_pages(void);
