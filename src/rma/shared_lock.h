/* The locks of a window in shared memory, which need nothing from their target. */
#ifndef RMA_SHARED_LOCK_H
#define RMA_SHARED_LOCK_H

#include "rma/window.h"

/* For MPI_Win_lock and MPI_Win_unlock. Each is a full memory barrier. */
void shared_lock_take(struct win *win, int rank, enum lock_mode mode);
void shared_lock_release(struct win *win, int rank, enum lock_mode mode);

void shared_guard_await(struct control *control);

/* The guard makes accumulations atomic, whatever their type, length or alignment. Its holder never
 * waits for anything. */
static inline void shared_guard_take(struct control *control)
{
    /* Acquire: pairs with the release below. */
    while (UNLIKELY(atomic_exchange_explicit(&control->guard, true, memory_order_acquire)))
        shared_guard_await(control);
}

static inline void shared_guard_release(struct control *control)
{
    atomic_store_explicit(&control->guard, false, memory_order_release);
}

#endif
