/* Guards make the accumulations on a window in shared memory atomic, whatever their type, length
 * or alignment. Each part is cut into a few stripes with a guard each, so that accumulations on
 * different stripes run at once. Guards are taken in rising order, and held while nothing waits. */
#ifndef RMA_GUARD_H
#define RMA_GUARD_H

#include "rma/window.h"

enum { GUARDS_PER_PART = 16 };

struct guard {
    _Alignas(CACHE_PAIR) atomic_bool is_held;
};

struct guard_run {
    struct guard *first, *last;
};

/* A stripe's length is 2 to this power. */
uint8_t guard_stripe_bits(int64_t part_bytes);

/* Returns false if the window is broken, after releasing the guards from `first` up to this one. */
bool guard_await(const struct win *win, struct guard *first, struct guard *guard);

/* For the bytes of a rank's part from `start` up to `end`. The run is of NULLs if the window has
 * broken meanwhile, and the access must then be left out. */
static ALWAYS_INLINE struct guard_run guards_take(const struct win *win, int rank, int64_t start,
                                                  int64_t end)
{
    struct guard *guards = win->guards + (ptrdiff_t)rank * GUARDS_PER_PART;
    int bits = win->targets[rank].stripe_bits;
    struct guard_run run = {guards + (start >> bits), guards + ((end - 1) >> bits)};
    /* Acquire: pairs with guards_release. */
    for (struct guard *guard = run.first; guard <= run.last; guard++)
        while (UNLIKELY(atomic_exchange_explicit(&guard->is_held, true, memory_order_acquire)))
            if (!guard_await(win, run.first, guard))
                return (struct guard_run){0};
    return run;
}

static ALWAYS_INLINE void guards_release(struct guard_run run)
{
    for (struct guard *guard = run.first; guard <= run.last; guard++)
        atomic_store_explicit(&guard->is_held, false, memory_order_release);
}

#endif
