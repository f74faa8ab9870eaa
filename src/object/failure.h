/* The processes that have died and the communicators that have been revoked, as far as this process
 * knows. fault/ learns of them, and the layers between ask here whether an operation must fail.
 *
 * Until there is either, each question costs one load. */
#ifndef OBJECT_FAILURE_H
#define OBJECT_FAILURE_H

#include "object/comm.h"
#include <stdatomic.h>

extern struct failures {
    unsigned epoch;     /* counts the deaths and revocations */
    atomic_bool is_due; /* the next pass of progress has work for fault/; any thread may set it */
    int count;          /* of the deaths */
    int count_in_job;
    peer_id *peers; /* that have died, in the order in which this process has learnt so */
} failures;

/* What an operation needs is a peer, or one of these. The first is MATCH_ANY. */
enum { NEEDS_ANY_RANK = -1, NEEDS_ALL_RANKS = -2, NEEDS_NO_RANK = -3 };

void failure_add_death(peer_id peer);
bool failure_add_revocation(uint64_t context); /* returns whether that is news */

bool peer_has_died(peer_id peer);
bool context_is_revoked(uint64_t context); /* at any offset */

/* Brings a communicator's `faults` up to date, and returns them. */
struct comm_faults *comm_review(struct comm *comm);

/* A group of the first `count` of its members to die, with one reference. */
struct group *comm_dead_group(struct comm *comm, int count);

/* `comm` may be NULL. On that of a window or a file, every operation needs all ranks. Not COLD: it
 * is asked for each message of a job that has recovered. */
bool failure_judge(struct comm *comm, peer_id needed);

static inline bool failure_stops(struct comm *comm, peer_id needed)
{
    return UNLIKELY(failures.epoch) && failure_judge(comm, needed);
}

/* The error of an operation that is so stopped. */
COLD int failure_error(struct comm *comm, peer_id needed);

static inline int failure_check(struct comm *comm, peer_id needed)
{
    return failure_stops(comm, needed) ? failure_error(comm, needed) : MPI_SUCCESS;
}

#endif
