/* Giving up a collective call on which ranks disagree.
 *
 * Such ranks may have chosen different trees, so finishing the rounds with an error flag could
 * leave some waiting for messages that nobody will send. Instead every rank is told to drop the
 * call's number: its receives fail, its messages are thrown away, and it takes no further step. The
 * numbers of later calls are not disturbed.
 *
 * In a large communicator each rank tells those 1, 2, 4 and so on after it. Ranks that compute may
 * hold that up, so the news also goes to any rank that says that it is waiting.
 *
 * A death or a revocation abandons all of a communicator's calls, and every rank hears of that. */
#ifndef DIAGNOSIS_ABANDON_H
#define DIAGNOSIS_ABANDON_H

#include "check/mismatch.h"
#include "p2p/control.h"
#include "progress/request.h"

/* Whether a call has ever been abandoned, a rank has died, or a communicator has been revoked. */
extern bool abandon_has_cause;

/* Drops the call here, and on the other ranks of `comm` unless that is NULL. It touches no queue,
 * so it may be called while a frame is being handled. */
void abandon(const struct mismatch *mismatch, const struct comm *comm);

bool abandon_take_control(const struct control *control); /* returns whether it was news */

/* For a rank that still waits for this one in an abandoned call, and may not have been told yet.
 * `mismatch` is from abandon_find. */
void abandon_tell(peer_id peer, const struct mismatch *mismatch);

/* Why a call was abandoned, or NULL if it was not. */
const struct mismatch *abandon_find(const struct match_key *call);

/* Whether a death or a revocation may explain why ranks have parted ways in a call. */
bool abandon_is_explained(const struct match_key *call);

/* Clears abandoned calls out of the matching queues. Returns whether there was anything. */
bool abandon_clear_queues(void);

COLD bool abandon_fail(struct request *request, const struct match_key *call);

/* Whether the request's call has been abandoned, in which case the request fails. */
static inline bool abandon_stops(struct request *request, const struct match_key *call)
{
    return UNLIKELY(abandon_has_cause) && abandon_fail(request, call);
}

#endif
