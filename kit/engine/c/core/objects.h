/* What the models of pthread objects share. An object's gate is keyed by its address. */
#pragma once
#include "runtime.h"

#include <time.h>

/* objects.c */
enum { DESTROYED = -1 };
struct gate *usable(const void *object, const int *mark);
void check_before_waiting(const void *object);
void renew(void *object, int *mark, const char *misuse);
void destroy(void *object, int *mark, const char *misuse);
int with_errno(int error);
int failure_to_take(int64_t deadline);
bool fails_spuriously(void);
void remark(enum event event, const void *object, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* clock.c */
#define BAD_DEADLINE ((int64_t)-3)
bool can_wait_by(clockid_t clock);
int64_t read_deadline(const struct timespec *time);
int sleep_by(const struct timespec *time, bool is_absolute);

/* mutex.c */
void init_mutex(pthread_mutex_t *mutex, int kind);
void destroy_mutex(pthread_mutex_t *mutex);
int lock_mutex(pthread_mutex_t *mutex, int64_t deadline);
int unlock_mutex(pthread_mutex_t *mutex);
bool holds_mutex(pthread_mutex_t *mutex, const char *misuse);
void release_mutex(pthread_mutex_t *mutex);

/* condition.c */
void init_condition(pthread_cond_t *condition);
void destroy_condition(pthread_cond_t *condition);
int wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);
void signal_condition(pthread_cond_t *condition, bool all);

/* once.c */
void run_once(int *control, void (*initialise)(void));

/* keys.c */
int create_key(pthread_key_t *key, void (*destructor)(void *));
int delete_key(pthread_key_t key);
void *value_of_key(pthread_key_t key);
int set_key(pthread_key_t key, const void *value);

/* pthreads.c */
struct thread *thread_with(pthread_t handle);
void create_pthread(pthread_t *handle, void *(*entry)(void *), void *argument);
int join_pthread(pthread_t handle, void **result, int64_t deadline);
void detach_pthread(pthread_t handle);

/* thread_exit.c */
NORETURN void exit_pthread(void *result);

/* unused_results.c */
bool ignores_result(const void *return_address);
