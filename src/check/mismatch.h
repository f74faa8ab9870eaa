/* Whether a message is what its receiver expects. */
#ifndef CHECK_MISMATCH_H
#define CHECK_MISMATCH_H

#include "check/envelope.h"

/* A receive describes itself with an envelope too. Its `bytes` are its capacity, and outside
 * collectives its signature is the type's `uniform_signature`. */
static inline bool envelopes_plainly_agree(const struct envelope *sent,
                                           const struct envelope *expected)
{
    return sent->signature == expected->signature && sent->collective == expected->collective &&
           (sent->collective ? sent->bytes == expected->bytes : sent->bytes <= expected->bytes);
}

/* For envelopes that do not plainly agree: an error code, or MPI_SUCCESS if they do after all. */
int mismatch_judge(const struct envelope *sent, const struct envelope *expected,
                   const struct datatype *receive_type);

#endif
