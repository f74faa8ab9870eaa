/* The mutex behind call_lock.
 *
 * Most programs that ask for MPI_THREAD_MULTIPLE call from one thread. An atomic instruction would
 * make each of their calls wait for the last message to leave the store buffer. So the first thread
 * is the lock's favourite, and takes it with plain stores, until another thread wants it. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

void lock_take(bool may_favour);
void lock_drop(void);

/* Only once two threads have taken it. */
void lock_await(pthread_cond_t *condition);

/* How many threads wait for it. That is only a hint, so relaxed order is enough. */
extern atomic_int lock_contenders;

static inline bool lock_is_wanted(void)
{
    return atomic_load_explicit(&lock_contenders, memory_order_relaxed);
}

#endif
