/* The collectives that only move data between the groups of an intercommunicator. Each block goes
 * straight to its receiver, in one round. What a whole group needs may instead go to its first
 * rank, which broadcasts it. */
#include "coll/inter.h"
#include "api.h"
#include "base/error.h"
#include "coll/bcast.h"
#include "coll/coll.h"
#include "coll/plan.h"
#include "coll/scratch.h"

void inter_init(struct coll *coll, enum collective_kind kind, struct comm *comm, int root)
{
    int named_root = root == MPI_PROC_NULL ? COLLECTIVE_NO_ROOT
                     : root == MPI_ROOT    ? comm->rank
                                           : root;
    coll_init(coll, kind, comm_whole(comm), named_root);
    if (root != MPI_PROC_NULL)
        coll->root += inter_side(coll, root == MPI_ROOT).first;
    coll->inter = comm;
    coll->send = coll->receive = (struct blocks){0};
    coll->send_blocks = coll->receive_blocks = comm->peer_count;
}

int inter_run(struct coll *coll, coll_step *first, enum call_form form, struct request **request)
{
    TRY(coll_launch(coll, first, form, request));
    if (form != CALL_BLOCKING)
        coll_hold(*request, &coll->inter->object);
    return MPI_SUCCESS;
}

int inter_launch(struct coll *coll, coll_step *first, enum call_form form, struct request **request)
{
    if (coll->send.base == MPI_IN_PLACE || coll->receive.base == MPI_IN_PLACE)
        return error_new(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed on an intercommunicator");
    TRY(blocks_check_any(&coll->send, "sendbuf", coll->send_blocks));
    TRY(blocks_check_any(&coll->receive, "recvbuf", coll->receive_blocks));
    return inter_run(coll, first, form, request);
}

static void follow_inner(struct coll *coll)
{
    coll->inner_next(coll);
    inter_go_on_with(coll, coll->outer_next);
}

void inter_go_on_with(struct coll *coll, coll_step *then)
{
    coll->inner_next = coll->next;
    coll->outer_next = then;
    coll->next = coll->next ? follow_inner : then;
}

/* Each rank starts at another, so that they do not all write to the same one at once. */
static void send_to_each(struct coll *coll)
{
    struct side remote = inter_side(coll, false);
    for (int turn = 0; turn < remote.count; turn++) {
        int i = (coll->rank + turn) % remote.count;
        coll_send_block(coll, remote.first + i, blocks_at(&coll->send, i));
    }
}

static void receive_from_each(struct coll *coll)
{
    struct side remote = inter_side(coll, false);
    for (int i = 0; i < remote.count; i++)
        coll_receive_block(coll, remote.first + i, blocks_at(&coll->receive, i));
}

static void send_to_root(struct coll *coll)
{
    coll_send_block(coll, coll->root, blocks_only(&coll->send));
}

static void receive_from_root(struct coll *coll)
{
    coll_receive_block(coll, coll->root, blocks_only(&coll->receive));
}

static void stand_by(struct coll *coll)
{
    (void)coll;
}

static bool is_broadcast(const struct coll *coll)
{
    return coll_kind(coll) == COLLECTIVE_Bcast;
}

/* A broadcast is an allgather in which only the root has a block. */
static int sender_count(const struct coll *coll, bool is_own_side)
{
    return is_broadcast(coll) ? 1 : inter_side(coll, is_own_side).count;
}

/* Whether a block reaches a side through its first rank. That depends on no other block, since a
 * sender knows only the length of its own. */
static bool is_relayed(const struct coll *coll, bool to_own_side, int64_t bytes)
{
    int receivers = inter_side(coll, to_own_side).count;
    return bytes && receivers > 1 &&
           plan_relays(coll->request.comm, sender_count(coll, !to_own_side), receivers, bytes);
}

enum visit { MEASURE, PACK, UNPACK };

/* Places may differ between ranks, so uneven blocks are spread packed, at `spare`. Returns how
 * long they are there. */
static int64_t visit_relayed(const struct coll *coll, enum visit visit)
{
    int64_t bytes = 0;
    for (int i = 0; i < sender_count(coll, false); i++) {
        struct span block = blocks_at(&coll->receive, i);
        if (!is_relayed(coll, true, block.bytes))
            continue;
        if (visit == PACK)
            span_read(&block, 0, block.bytes, coll->spare + bytes);
        else if (visit == UNPACK)
            span_write(&block, 0, block.bytes, coll->spare + bytes);
        bytes += block.bytes;
    }
    return bytes;
}

static void unpack_relayed(struct coll *coll)
{
    visit_relayed(coll, UNPACK);
}

static void spread(struct coll *coll)
{
    if (!coll->receive.counts.values) {
        bcast_spread_blocks(coll, sender_count(coll, false));
        return;
    }
    int64_t bytes = visit_relayed(coll, MEASURE);
    coll->spare = scratch_take(&coll->scratch, bytes);
    if (inter_leads(coll))
        visit_relayed(coll, PACK);
    coll_describe(coll, span_of_bytes(coll->spare, bytes));
    bcast_spread(coll, span_of_bytes(coll->spare, bytes));
    if (!inter_leads(coll))
        inter_go_on_with(coll, unpack_relayed);
}

/* These two return the length of the longest block. */
static int64_t send_window(struct coll *coll)
{
    struct span block = blocks_only(&coll->send);
    struct side remote = inter_side(coll, false);
    if (block.bytes > coll->offset) {
        bool to_first = is_relayed(coll, false, block.bytes);
        coll_describe(coll, block);
        coll_send_to_ranks(coll, remote.first, to_first ? 1 : remote.count,
                           coll_window_of(coll, block));
    }
    return block.bytes;
}

static int64_t receive_windows(struct coll *coll, bool skips_relayed)
{
    int first = is_broadcast(coll) ? coll->root : inter_side(coll, false).first;
    int64_t longest = 0;
    for (int i = 0; i < sender_count(coll, false); i++) {
        struct span block = blocks_at(&coll->receive, i);
        if (skips_relayed && is_relayed(coll, true, block.bytes))
            continue;
        longest = max64(longest, block.bytes);
        if (block.bytes > coll->offset) {
            coll_describe(coll, block);
            coll_receive(coll, first + i, coll_window_of(coll, block));
        }
    }
    return longest;
}

static void exchange_window(struct coll *coll)
{
    int64_t longest = coll->send.type ? send_window(coll) : 0;
    bool is_even = !coll->receive.counts.values;
    bool spreads =
        coll->receive.type && (is_even ? is_relayed(coll, true, blocks_only(&coll->receive).bytes)
                                       : visit_relayed(coll, MEASURE) > 0);
    bool skips_relayed = spreads && !inter_leads(coll);
    if (coll->receive.type && !(skips_relayed && is_even))
        longest = max64(longest, receive_windows(coll, skips_relayed));
    coll->offset += coll->bytes;
    coll->next = coll->offset < longest ? exchange_window : spreads ? spread : NULL;
}

static void allgather(struct coll *coll)
{
    coll->offset = 0;
    coll->bytes = MULTICAST_BYTES; /* a window is as much as receivers can share */
    exchange_window(coll);
}

static void alltoall(struct coll *coll)
{
    send_to_each(coll);
    receive_from_each(coll);
}

/* A rank has only the one buffer that its part needs. */
static int launch_rooted(enum collective_kind kind, struct blocks send, struct blocks receive,
                         int root, struct comm *comm, enum call_form form, struct request **request)
{
    bool gathers = kind == COLLECTIVE_Gather || kind == COLLECTIVE_Gatherv;
    struct coll coll;
    inter_init(&coll, kind, comm, root);
    if (root == MPI_PROC_NULL)
        return inter_launch(&coll, stand_by, form, request);
    if (gathers == (root == MPI_ROOT)) {
        coll.receive = receive;
        coll_step *take = kind == COLLECTIVE_Bcast ? allgather : receive_from_root;
        return inter_launch(&coll, gathers ? receive_from_each : take, form, request);
    }
    coll.send = send;
    coll_step *give = kind == COLLECTIVE_Bcast ? allgather : send_to_each;
    return inter_launch(&coll, gathers ? send_to_root : give, form, request);
}

static int launch(enum collective_kind kind, struct blocks send, struct blocks receive,
                  struct comm *comm, enum call_form form, struct request **request)
{
    bool gathers = kind == COLLECTIVE_Allgather || kind == COLLECTIVE_Allgatherv;
    struct coll coll;
    inter_init(&coll, kind, comm, MPI_PROC_NULL);
    coll.send = send;
    coll.receive = receive;
    return inter_launch(&coll, gathers ? allgather : alltoall, form, request);
}

int api_barrier_inter(struct comm *comm, enum call_form form, struct request **request)
{
    return api_barrier(comm_whole(comm), form, request);
}

int api_bcast_inter(void *buffer, int64_t count, struct datatype *datatype, int root,
                    struct comm *comm, enum call_form form, struct request **request)
{
    struct blocks block = blocks_even(buffer, count, datatype);
    return launch_rooted(COLLECTIVE_Bcast, block, block, root, comm, form, request);
}

int api_gather_inter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                     void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                     struct comm *comm, enum call_form form, struct request **request)
{
    return launch_rooted(COLLECTIVE_Gather, blocks_even(sendbuf, sendcount, sendtype),
                         blocks_even(recvbuf, recvcount, recvtype), root, comm, form, request);
}

int api_gatherv_inter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                      void *recvbuf, struct integers recvcounts, struct integers displs,
                      struct datatype *recvtype, int root, struct comm *comm, enum call_form form,
                      struct request **request)
{
    return launch_rooted(COLLECTIVE_Gatherv, blocks_even(sendbuf, sendcount, sendtype),
                         blocks_uneven(recvbuf, recvcounts, displs, recvtype), root, comm, form,
                         request);
}

int api_scatter_inter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                      void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                      struct comm *comm, enum call_form form, struct request **request)
{
    return launch_rooted(COLLECTIVE_Scatter, blocks_even(sendbuf, sendcount, sendtype),
                         blocks_even(recvbuf, recvcount, recvtype), root, comm, form, request);
}

int api_scatterv_inter(const void *sendbuf, struct integers sendcounts, struct integers displs,
                       struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                       struct datatype *recvtype, int root, struct comm *comm, enum call_form form,
                       struct request **request)
{
    return launch_rooted(COLLECTIVE_Scatterv, blocks_uneven(sendbuf, sendcounts, displs, sendtype),
                         blocks_even(recvbuf, recvcount, recvtype), root, comm, form, request);
}

int api_allgather_inter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                        void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                        struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Allgather, blocks_even(sendbuf, sendcount, sendtype),
                  blocks_even(recvbuf, recvcount, recvtype), comm, form, request);
}

int api_allgatherv_inter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                         void *recvbuf, struct integers recvcounts, struct integers displs,
                         struct datatype *recvtype, struct comm *comm, enum call_form form,
                         struct request **request)
{
    return launch(COLLECTIVE_Allgatherv, blocks_even(sendbuf, sendcount, sendtype),
                  blocks_uneven(recvbuf, recvcounts, displs, recvtype), comm, form, request);
}

int api_alltoall_inter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                       void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                       struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Alltoall, blocks_even(sendbuf, sendcount, sendtype),
                  blocks_even(recvbuf, recvcount, recvtype), comm, form, request);
}

int api_alltoallv_inter(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                        struct datatype *sendtype, void *recvbuf, struct integers recvcounts,
                        struct integers rdispls, struct datatype *recvtype, struct comm *comm,
                        enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Alltoallv, blocks_uneven(sendbuf, sendcounts, sdispls, sendtype),
                  blocks_uneven(recvbuf, recvcounts, rdispls, recvtype), comm, form, request);
}

int api_alltoallw_inter(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                        struct datatype *const *sendtypes, void *recvbuf,
                        struct integers recvcounts, struct integers rdispls,
                        struct datatype *const *recvtypes, struct comm *comm, enum call_form form,
                        struct request **request)
{
    return launch(COLLECTIVE_Alltoallw, blocks_typed(sendbuf, sendcounts, sdispls, sendtypes),
                  blocks_typed(recvbuf, recvcounts, rdispls, recvtypes), comm, form, request);
}
