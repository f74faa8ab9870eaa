/* Allgather. Each rank writes its block to shared memory once, and all the others read it: one
 * round, and p messages a rank. For many ranks and small blocks those p * p messages cost more than
 * the data, so rank 0 gathers the blocks and broadcasts them. */
#include "api.h"
#include "coll/bcast.h"
#include "coll/bundle.h"
#include "coll/coll.h"
#include "coll/device.h"
#include "coll/express.h"
#include "coll/plan.h"

static ALWAYS_INLINE struct span own_block(const struct coll *coll)
{
    return coll->in_place ? blocks_at(&coll->receive, coll->rank) : blocks_only(&coll->send);
}

static void keep_own_block(struct coll *coll)
{
    if (!coll->in_place)
        coll_copy_block(coll, blocks_at(&coll->receive, coll->rank), own_block(coll));
}

static void exchange_window(struct coll *coll)
{
    struct span mine = own_block(coll);
    int64_t longest = mine.bytes;
    if (mine.bytes > coll->offset) {
        struct team all = team_of_all(coll->size, coll->rank);
        coll_describe(coll, mine);
        coll_send_to_team(coll, &all, coll_window_of(coll, mine));
    }
    for (int rank = 0; rank < coll->size; rank++) {
        struct span theirs = blocks_at(&coll->receive, rank);
        if (rank != coll->rank && theirs.bytes > coll->offset) {
            longest = max64(longest, theirs.bytes);
            coll_describe(coll, theirs);
            coll_receive(coll, rank, coll_window_of(coll, theirs));
        }
    }
    if (coll->offset == 0)
        keep_own_block(coll);
    coll->offset += coll->bytes;
    if (coll->offset < longest)
        coll->next = exchange_window;
}

static void start_direct(struct coll *coll)
{
    coll->request.is_exchange = true;
    coll->offset = 0;
    coll->bytes = MULTICAST_BYTES; /* a window is as much as receivers can share */
    exchange_window(coll);
}

/* Places may differ between ranks, so blocks that go through one rank must travel packed. */
static void start_uneven(struct coll *coll)
{
    int64_t mean = blocks_bytes_before(&coll->receive, coll->size) / coll->size;
    if (coll->size > 2 && plan_allgather_through_root(coll->size, mean))
        bundle_allgather(coll);
    else
        start_direct(coll);
}

static void spread(struct coll *coll)
{
    bcast_spread_blocks(coll, coll->size);
}

static void start_through_root(struct coll *coll)
{
    if (coll->rank != coll->root)
        coll_send_block(coll, coll->root, own_block(coll));
    for (int rank = 0; coll->rank == coll->root && rank < coll->size; rank++)
        if (rank != coll->rank)
            coll_receive_block(coll, rank, blocks_at(&coll->receive, rank));
    keep_own_block(coll);
    coll->next = spread;
}

static ALWAYS_INLINE bool goes_through_root(const struct comm *comm, struct blocks all)
{
    return comm->size > 2 && plan_allgather_through_root(comm->size, blocks_only(&all).bytes);
}

static ALWAYS_INLINE int launch(enum collective_kind kind, struct blocks own, struct blocks all,
                                struct comm *comm, enum call_form form, struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, 0);
    coll.in_place = own.base == MPI_IN_PLACE;
    blocks_set(&coll.send, own);
    blocks_set(&coll.receive, all);
    const struct hosts *hosts = group_hosts(comm->group);
    coll_step *first = hosts ? bundle_allgather : all.counts.values ? start_uneven : start_direct;
    if (all.counts.values)
        TRY(blocks_check(&coll.receive, "recvbuf", comm->size));
    else if (blocks_are_empty(&coll.send) && blocks_are_empty(&coll.receive))
        first = NULL;
    else if (!hosts && goes_through_root(comm, all))
        first = start_through_root;
    if (!coll.in_place)
        TRY(blocks_check_apart(&coll.send, &coll.receive, comm->rank));
    return coll_launch(&coll, device_or(&coll, first), form, request);
}

int api_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                  int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                  enum call_form form, struct request **request)
{
    struct blocks own = blocks_even(sendbuf, sendcount, sendtype);
    struct blocks all = blocks_even(recvbuf, recvcount, recvtype);
    if (express_suits_blocks(comm, form, own, all) && !goes_through_root(comm, all))
        return express_allgather(sendbuf, recvbuf, recvcount, recvtype, comm);
    return launch(COLLECTIVE_Allgather, own, all, comm, form, request);
}

int api_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                   struct integers recvcounts, struct integers displs, struct datatype *recvtype,
                   struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Allgatherv, blocks_even(sendbuf, sendcount, sendtype),
                  blocks_uneven(recvbuf, recvcounts, displs, recvtype), comm, form, request);
}

int coll_allgather_bytes(enum collective_kind kind, const void *mine, void *all, int64_t bytes_each,
                         struct comm *comm)
{
    return launch(kind, blocks_even(mine, bytes_each, datatype_byte),
                  blocks_even(all, bytes_each, datatype_byte), comm, CALL_BLOCKING, NULL);
}
