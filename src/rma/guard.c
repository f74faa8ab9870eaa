/* Cutting a part into stripes, and waiting for a guard. */
#include "rma/guard.h"
#include "progress/wait.h"
#include <sched.h>

enum { GUARD_SPINS = 64 };

uint8_t guard_stripe_bits(int64_t part_bytes)
{
    uint8_t bits = __builtin_ctz(CACHE_PAIR); /* stripes that share a line would gain nothing */
    while ((part_bytes - 1) >> bits >= GUARDS_PER_PART)
        bits++;
    return bits;
}

bool guard_await(const struct win *win, struct guard *first, struct guard *guard)
{
    for (int spins = 0; atomic_load_explicit(&guard->is_held, memory_order_relaxed);) {
        if (spins < GUARD_SPINS) {
            spins++;
            cpu_relax();
            continue;
        }
        sched_yield();
        if (failures.is_due)
            wait_make_pass();
        if (window_is_broken(win)) {
            guards_release((struct guard_run){first, guard - 1});
            return false;
        }
    }
    return true;
}
