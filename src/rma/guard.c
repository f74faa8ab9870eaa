/* Cutting a part into stripes, and taking guards that are many or held. */
#include "rma/guard.h"
#include "progress/wait.h"
#include <sched.h>

enum { GUARD_SPINS = 64 };

uint8_t guard_stripe_bits(int64_t part_bytes)
{
    uint8_t bits = __builtin_ctz(CACHE_PAIR); /* stripes that share a line would gain nothing */
    while ((part_bytes - 1) >> bits >= STRIPES_PER_PART)
        bits++;
    return bits;
}

/* Returns false if the window is broken. */
static bool await_free(const struct win *win, const struct guard *guard)
{
    for (int spins = 0; guard->is_held;) {
        if (spins < GUARD_SPINS) {
            spins++;
            cpu_relax();
            continue;
        }
        sched_yield();
        if (failures.is_due)
            wait_make_pass();
        if (window_is_broken(win))
            return false;
    }
    return true;
}

/* Takes all or, if the window is broken, none. */
static bool take_each(const struct win *win, struct guard_run run)
{
    for (struct guard *guard = run.first; guard <= run.last; guard++) {
        while (atomic_exchange(&guard->is_held, true)) {
            if (!await_free(win, guard)) {
                guards_release((struct guard_run){run.first, guard - 1});
                return false;
            }
        }
    }
    return true;
}

static struct guard_run take_whole(const struct win *win, struct part_guards *part,
                                   struct guard_run stripes)
{
    struct guard_run whole = {&part->whole, &part->whole};
    if (!take_each(win, whole))
        return (struct guard_run){0};
    for (const struct guard *stripe = stripes.first; stripe <= stripes.last; stripe++) {
        if (!await_free(win, stripe)) {
            guards_release(whole);
            return (struct guard_run){0};
        }
    }
    return whole;
}

struct guard_run guards_take_run(const struct win *win, int rank, struct guard_run stripes,
                                 int64_t bytes)
{
    struct part_guards *part = &win->guards[rank];
    /* Any two such accesses overlap, so they lose nothing by sharing a guard. */
    if (stripes.first < stripes.last && bytes > win->targets[rank].size / 2)
        return take_whole(win, part, stripes);
    while (await_free(win, &part->whole) && take_each(win, stripes)) {
        if (!part->whole.is_held)
            return stripes;
        guards_release(stripes);
    }
    return (struct guard_run){0};
}
