/* Long collectives whose buffers are all on the GPUs of one host.
 *
 * The usual algorithms take GPU buffers too, but in segments that suit a processor's cache, and so
 * through the host. Others may be used only if every rank's buffers allow it, and no rank knows
 * that of another. So on a machine with GPUs, a long call starts with a vote. */
#ifndef COLL_DEVICE_H
#define COLL_DEVICE_H

#include "coll/engine.h"
#include "transport/segment.h"

coll_step *device_choose_first(struct coll *coll, coll_step *usual);

/* The first step for a broadcast, allgather or reduction, given that of its usual algorithm. */
static ALWAYS_INLINE coll_step *device_or(struct coll *coll, coll_step *usual)
{
    return UNLIKELY(segment.has_gpus) && usual ? device_choose_first(coll, usual) : usual;
}

/* For the algorithms. Runs `then` once all ranks have come, with whether all said yes. */
typedef void device_verdict(struct coll *coll, bool is_unanimous);
void device_vote(struct coll *coll, bool yes, device_verdict *then);

/* The GPU on which this rank would reduce, or NULL. */
struct gpu *device_reduce_gpu(const struct coll *coll);
void device_reduce(struct coll *coll);

#endif
