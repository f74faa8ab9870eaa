/* All-to-all, in p pairings: in pairing k, the ranks whose sum is k modulo p swap blocks. Each
 * block crosses once, and no rank is everyone's target at the same time. A round starts many
 * pairings. Ranks need not agree on how many, since the earliest unfinished one has always begun on
 * both sides. */
#include "api.h"
#include "coll/bundle.h"
#include "coll/express.h"
#include "coll/plan.h"
#include "coll/scratch.h"

enum {
    PAIRINGS_PER_ROUND = 256,
    IN_PLACE_BYTES_PER_ROUND = 1024 * 1024 /* what leaves must be copied out of the way first */
};

static int partner_in(const struct coll *coll, int pairing)
{
    return pairing - coll->rank + (pairing < coll->rank ? coll->size : 0);
}

/* Returns how many bytes it had to copy. */
static int64_t send_from_copy(struct coll *coll, int partner)
{
    struct span block = blocks_at(&coll->receive, partner);
    if (block.bytes) {
        char *copy = scratch_take(&coll->scratch, block.bytes);
        span_read(&block, 0, block.bytes, copy);
        coll_describe(coll, block);
        coll_send(coll, partner, span_of_bytes(copy, block.bytes));
    }
    return block.bytes;
}

/* `stride` is the first pairing of this round. */
static void swap_blocks(struct coll *coll)
{
    int first = coll->stride, end = first;
    scratch_release(&coll->scratch);
    for (int64_t copied = 0;
         end < coll->size && end - first < PAIRINGS_PER_ROUND && copied < IN_PLACE_BYTES_PER_ROUND;
         end++) {
        int partner = partner_in(coll, end);
        if (partner != coll->rank && coll->in_place)
            copied += send_from_copy(coll, partner);
        else if (partner != coll->rank)
            coll_send_block(coll, partner, blocks_at(&coll->send, partner));
    }
    for (int pairing = first; pairing < end; pairing++) {
        int partner = partner_in(coll, pairing);
        if (partner != coll->rank)
            coll_receive_block(coll, partner, blocks_at(&coll->receive, partner));
        else if (!coll->in_place)
            coll_copy_block(coll, blocks_at(&coll->receive, partner),
                            blocks_at(&coll->send, partner));
    }
    coll->stride = end;
    if (end < coll->size)
        coll->next = swap_blocks;
}

static void start(struct coll *coll)
{
    coll->request.is_exchange = true;
    coll->stride = 0;
    swap_blocks(coll);
}

static ALWAYS_INLINE int launch(enum collective_kind kind, struct blocks send,
                                struct blocks receive, struct comm *comm, enum call_form form,
                                struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, 0);
    coll.in_place = send.base == MPI_IN_PLACE;
    blocks_set(&coll.send, send);
    blocks_set(&coll.receive, receive);
    bool is_even = kind == COLLECTIVE_Alltoall;
    if (!is_even && !coll.in_place)
        TRY(blocks_check(&coll.send, "sendbuf", comm->size));
    if (!is_even)
        TRY(blocks_check(&coll.receive, "recvbuf", comm->size));
    if (!coll.in_place && (send.type || send.types) && (receive.type || receive.types))
        TRY(overlap_check_buffers(blocks_at(&coll.send, comm->rank),
                                  blocks_at(&coll.receive, comm->rank)));
    bool is_empty = is_even && blocks_are_empty(&coll.send) && blocks_are_empty(&coll.receive);
    const struct hosts *hosts = is_even && receive.type ? plan_shared_hosts(comm) : NULL;
    bool bundles = UNLIKELY(hosts) && plan_bundles(blocks_only(&coll.receive).bytes,
                                                   3 * (int64_t)hosts->widest * comm->size);
    return coll_launch(&coll, is_empty ? NULL : bundles ? bundle_alltoall : start, form, request);
}

int api_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                 enum call_form form, struct request **request)
{
    struct blocks send = blocks_even(sendbuf, sendcount, sendtype);
    struct blocks receive = blocks_even(recvbuf, recvcount, recvtype);
    if (express_suits_blocks(comm, form, send, receive))
        return express_alltoall(sendbuf, recvbuf, recvcount, recvtype, comm);
    return launch(COLLECTIVE_Alltoall, send, receive, comm, form, request);
}

int api_alltoallv(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                  struct datatype *sendtype, void *recvbuf, struct integers recvcounts,
                  struct integers rdispls, struct datatype *recvtype, struct comm *comm,
                  enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Alltoallv, blocks_uneven(sendbuf, sendcounts, sdispls, sendtype),
                  blocks_uneven(recvbuf, recvcounts, rdispls, recvtype), comm, form, request);
}

int api_alltoallw(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                  struct datatype *const *sendtypes, void *recvbuf, struct integers recvcounts,
                  struct integers rdispls, struct datatype *const *recvtypes, struct comm *comm,
                  enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Alltoallw, blocks_typed(sendbuf, sendcounts, sdispls, sendtypes),
                  blocks_typed(recvbuf, recvcounts, rdispls, recvtypes), comm, form, request);
}
