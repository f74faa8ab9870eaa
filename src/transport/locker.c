/* Keeping track of this rank's lockers. */
#include "transport/locker.h"
#include "bootstrap/placement.h"
#include <string.h>

_Static_assert(LOCKERS_PER_RANK == 64, "`lent` has a bit for each");

static uint64_t lent;

int locker_take(void)
{
    int number = ~lent ? __builtin_ctzll(~lent) + 1 : NO_LOCKER;
    if (number != NO_LOCKER) {
        lent |= 1ULL << (number - 1);
        memset(segment_home(segment.rank)->lockers[number - 1], 0, LOCKER_BYTES);
    }
    return number;
}

void locker_give(int number)
{
    if (number != NO_LOCKER)
        lent &= ~(1ULL << (number - 1));
}

void *locker_find(int job_rank, int number)
{
    int owner = placement_local_rank_of(job_rank);
    return number == NO_LOCKER || owner < 0 ? NULL : segment_home(owner)->lockers[number - 1];
}
