/* What ranks bring to an agreement, and what it decides. Ballots combine in any order, and one that
 * is counted twice changes nothing. */
#ifndef FAULT_BALLOT_H
#define FAULT_BALLOT_H

#include "object/comm.h"

enum ballot_purpose { BALLOT_FOR_AGREE = 1, BALLOT_FOR_SHRINK = 2 };

/* One block from malloc, which travels as it is. Ranks are those of the whole communicator. */
struct ballot {
    uint64_t new_context; /* the greatest */
    uint32_t flags[2];    /* the AND over each group */
    uint32_t purposes;    /* a set, which has one unless the ranks' calls differ */
    uint32_t oldest_open; /* the least number of an agreement that a rank has not finished */
    uint32_t death_count;
    struct ballot_death {
        uint32_t rank : 31, is_acknowledged : 1; /* by all */
    } deaths[];                                  /* that any rank knows of, by rising rank */
};

static inline size_t ballot_bytes(const struct ballot *ballot)
{
    return offsetof(struct ballot, deaths) + ballot->death_count * sizeof *ballot->deaths;
}

/* A copy of `own` with the deaths in an intracommunicator, of which so many are acknowledged. */
struct ballot *ballot_with_deaths(const struct ballot *own, struct comm *comm, int acknowledged);

/* Replaces `*sum`, which may be NULL. */
void ballot_add(struct ballot **sum, const struct ballot *other);

#endif
