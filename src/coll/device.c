/* The vote, and broadcasts and allgathers of whole buffers, which then move by CUDA IPC. */
#include "coll/device.h"
#include "coll/scratch.h"
#include "datatype/device.h"

/* From here on the vote costs a program without GPU buffers about one part in a hundred. */
enum { LONG_BYTES = 512 * 1024 };

/* By dissemination: log p rounds of one byte. */
struct ballot {
    bool mine, theirs;
    device_verdict *then;
};

static void count_votes(struct coll *coll)
{
    struct ballot *ballot = (struct ballot *)coll->spare;
    ballot->mine &= ballot->theirs;
    if (coll->stride >= coll->size) {
        ballot->then(coll, ballot->mine);
        return;
    }
    coll_send(coll, (coll->rank + coll->stride) % coll->size, span_of_bytes(&ballot->mine, 1));
    coll_receive(coll, (coll->rank + coll->size - coll->stride) % coll->size,
                 span_of_bytes(&ballot->theirs, 1));
    coll->stride *= 2;
    coll->next = count_votes;
}

void device_vote(struct coll *coll, bool yes, device_verdict *then)
{
    coll->spare = scratch_take(&coll->scratch, sizeof(struct ballot));
    *(struct ballot *)coll->spare = (struct ballot){yes, true, then};
    coll->stride = 1;
    count_votes(coll);
}

/* The longest block, which is the same on all ranks. */
static struct span measure(const struct coll *coll)
{
    const struct blocks *blocks = coll->reduction.op ? &coll->send : &coll->receive;
    int64_t bytes = blocks_bytes_of(blocks, 0);
    for (int rank = 1; blocks->counts.values && rank < coll->size; rank++)
        bytes = max64(bytes, blocks_bytes_of(blocks, rank));
    return (struct span){.type = blocks->type, .bytes = bytes};
}

/* A binomial tree, in which each rank sends one copy at a time: log p rounds. */
static void broadcast(struct coll *coll)
{
    int position = (coll->rank - coll->root + coll->size) % coll->size, stride = coll->stride;
    struct span data = blocks_only(&coll->receive);
    if (position < stride && position + stride < coll->size)
        coll_send(coll, (coll->rank + stride) % coll->size, data);
    else if (position >= stride && position < 2 * stride)
        coll_receive(coll, (coll->rank - stride + coll->size) % coll->size, data);
    coll->stride *= 2;
    coll->next = coll->stride < coll->size ? broadcast : NULL;
}

static void allgather(struct coll *coll)
{
    struct span place = blocks_at(&coll->receive, coll->rank);
    struct span mine = coll->in_place ? place : blocks_only(&coll->send);
    for (int turn = 1; turn < coll->size; turn++)
        coll_send_block(coll, (coll->rank + turn) % coll->size, mine);
    if (!coll->in_place)
        coll_copy_block(coll, place, mine);
    for (int turn = 1; turn < coll->size; turn++) {
        int rank = (coll->rank + coll->size - turn) % coll->size;
        coll_receive_block(coll, rank, blocks_at(&coll->receive, rank));
    }
}

static void follow_vote(struct coll *coll, bool is_unanimous)
{
    coll->stride = 1;
    if (!is_unanimous)
        coll->next = coll->usual_first;
    else if (coll->reduction.op)
        coll->next = device_reduce;
    else if (coll_kind(coll) == COLLECTIVE_Bcast)
        coll->next = broadcast;
    else
        coll->next = allgather;
}

static void start(struct coll *coll)
{
    coll_describe(coll, measure(coll));
    device_vote(coll,
                coll->reduction.op ? device_reduce_gpu(coll) != NULL : coll->receive.type->is_twin,
                follow_vote);
}

coll_step *device_choose_first(struct coll *coll, coll_step *usual)
{
    if (LIKELY(measure(coll).bytes < LONG_BYTES) || group_hosts(coll->request.comm->group) ||
        (coll->reduction.op && !coll->reduction.kernel))
        return usual;
    coll->usual_first = usual;
    return start;
}
