/* Guards make the accumulations on a window in shared memory atomic, whatever their type, length
 * or alignment. Each part is cut into a few stripes with a guard each, so that accumulations on
 * different stripes run at once. Those are taken in rising order, and held while nothing waits.
 *
 * An access to most of a part takes one more guard instead, that of the whole, and then waits until
 * its stripes are free. Any other looks at that guard once it has its stripes, and gives way. All
 * this is sequentially consistent, so of two such accesses at least one sees the other. */
#ifndef RMA_GUARD_H
#define RMA_GUARD_H

#include "rma/window.h"

enum { STRIPES_PER_PART = 16 };

struct guard {
    _Alignas(CACHE_PAIR) atomic_bool is_held;
};

struct part_guards {
    struct guard stripes[STRIPES_PER_PART], whole;
};

struct guard_run {
    struct guard *first, *last;
};

/* A stripe's length is 2 to this power. */
uint8_t guard_stripe_bits(int64_t part_bytes);

/* The slow path of guards_take, for which the caller holds nothing. */
struct guard_run guards_take_run(const struct win *win, int rank, struct guard_run stripes,
                                 int64_t bytes);

static ALWAYS_INLINE void guards_release(struct guard_run run)
{
    /* Release: whoever finds a guard free sees the access that it covered. */
    for (struct guard *guard = run.first; guard <= run.last; guard++)
        atomic_store_explicit(&guard->is_held, false, memory_order_release);
}

/* For the bytes of a rank's part from `start` up to `end`. The run is of NULLs if the window has
 * broken meanwhile, and the access must then be left out. */
static ALWAYS_INLINE struct guard_run guards_take(const struct win *win, int rank, int64_t start,
                                                  int64_t end)
{
    struct part_guards *part = &win->guards[rank];
    int bits = win->targets[rank].stripe_bits;
    struct guard_run run = {part->stripes + (start >> bits), part->stripes + ((end - 1) >> bits)};
    if (LIKELY(run.first == run.last && !atomic_exchange(&run.first->is_held, true))) {
        if (LIKELY(!part->whole.is_held))
            return run;
        guards_release(run);
    }
    return guards_take_run(win, rank, run, end - start);
}

#endif
