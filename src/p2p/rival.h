/* Noticing other programs on our cores.
 *
 * A rank that yields to another rank has the core back in microseconds. One that yields to a busy
 * program loses a whole time slice, at every message. A sleeper does not, since the kernel lets it
 * run as soon as it is woken. So waits sleep at once for as long as many yields have been slow. */
#ifndef P2P_RIVAL_H
#define P2P_RIVAL_H

#include <stdbool.h>
#include <stdint.h>

extern struct rivals {
    int suspicion;
    unsigned yields;
    int64_t present_until; /* 0 while none is known */
} rivals;

/* A few yields are timed, and after a slow one all of them. */
static inline bool rivals_want_yield_timed(void)
{
    return rivals.suspicion || ++rivals.yields % 7 == 0;
}

/* Returns whether the yield was slow. A wait reports no more after that, since one rank that
 * computes for long is no sign of a rival. */
bool rivals_judge_yield(int64_t began, int64_t ended);

static inline bool rivals_are_present(int64_t now)
{
    if (rivals.present_until && now >= rivals.present_until)
        rivals.present_until = 0;
    return rivals.present_until;
}

#endif
