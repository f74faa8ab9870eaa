/* Long collectives whose buffers are all on GPUs.
 *
 * The usual algorithms take GPU buffers too, but in segments that suit a processor's cache, and so
 * through the host. Those that pass whole buffers, by CUDA IPC, may be used only if every rank's
 * buffers allow it, and no rank knows that of another. So a long call starts with a vote. */
#include "coll/algorithm/algorithm.h"
#include "coll/operation/launch.h"
#include "coll/pipelined/pipelined.h"

/* From here on the vote costs a program without GPU buffers about one part in a hundred. */
enum { LONG_BYTES = 512 * 1024 };

/* The longest block, which is the same on all ranks. */
static struct span measure(const struct coll_call *call)
{
    const struct blocks *blocks = call->coll.reduction.op ? &call->send : &call->receive;
    int64_t bytes = blocks_bytes_of(blocks, 0);
    for (int rank = 1; blocks->counts.values && rank < call->coll.size; rank++)
        bytes = max64(bytes, blocks_bytes_of(blocks, rank));
    return (struct span){.type = blocks->type, .bytes = bytes};
}

/* Staggered direct allgather of whole blocks: one round, and p messages a rank. */
static void allgather(struct coll *coll, struct span own, const struct blocks *all)
{
    for (int turn = 1; turn < coll->size; turn++)
        coll_send_block(coll, (coll->rank + turn) % coll->size, own);
    coll_copy_block(coll, blocks_at(all, coll->rank), own);
    for (int turn = 1; turn < coll->size; turn++) {
        int rank = (coll->rank + coll->size - turn) % coll->size;
        coll_receive_block(coll, rank, blocks_at(all, rank));
    }
}

/* The state is whether the GPUs serve. */
static void use_host_if_needed(struct coll *coll)
{
    if (!*(bool *)coll->state)
        coll_call_of(coll)->host_first(coll);
}

static void follow_vote(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    bool *uses_gpus = coll->state;
    if (!*uses_gpus)
        call->host_first(coll);
    else if (coll->reduction.op)
        device_reduce(coll, uses_gpus, use_host_if_needed);
    else if (coll_kind(coll) == COLLECTIVE_Bcast)
        binomial_bcast(coll, call->root, blocks_only(&call->receive), NULL);
    else
        allgather(coll, blocks_own(&call->send, &call->receive, coll->rank), &call->receive);
}

static void vote(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    bool *uses_gpus = COLL_ENTER(coll, bool, NULL);
    *uses_gpus =
        coll->reduction.op ? device_reduce_gpu(coll) != NULL : call->receive.type->is_device_type;
    coll_describe(coll, measure(call));
    dissemination_and(coll, level_of_ranks(0, coll->size, coll->rank), uses_gpus, follow_vote);
}

/* Across hosts, the GPUs do each host's part of a reduce or an allreduce. */
static bool may_gain(const struct coll_call *call)
{
    const struct coll *coll = &call->coll;
    const struct hosts *hosts = group_hosts(coll->request.comm->group);
    if (!hosts)
        return this_host.has_gpus;
    return network_joins_gpus && !hosts->has_other_jobs && hosts->widest > 1 &&
           (coll_kind(coll) == COLLECTIVE_Allreduce || coll_kind(coll) == COLLECTIVE_Reduce) &&
           pipelined_pays(coll->request.comm, measure(call).bytes);
}

void device_consider(struct coll_call *call)
{
    struct coll *coll = &call->coll;
    if (LIKELY(measure(call).bytes < LONG_BYTES) || !may_gain(call) ||
        (coll->reduction.op && !coll->reduction.kernel))
        return;
    call->host_first = coll->first;
    coll->first = vote;
}
