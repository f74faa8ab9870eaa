/* The collectives that only move data between the groups of an intercommunicator. Each block goes
 * straight to its receiver, in one round. What a whole group needs may instead go to its first
 * rank, which broadcasts it. */
#include "coll/inter.h"
#include "api.h"
#include "base/error.h"
#include "coll/bcast.h"
#include "coll/coll.h"
#include "coll/plan.h"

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

/* Whether `senders` ranks' blocks reach a side through its first rank. */
static bool is_relayed(const struct coll *coll, int senders, struct side side, int64_t bytes_each)
{
    return collective_word_kind(coll->envelope.collective) != COLLECTIVE_Allgatherv &&
           plan_relays(coll->request.comm, senders, side.count, bytes_each);
}

static void send_to_all(struct coll *coll, int senders)
{
    struct span block = blocks_only(&coll->send);
    struct side remote = inter_side(coll, false);
    if (block.bytes) {
        coll_describe(coll, block);
        coll_send_to_ranks(coll, remote.first,
                           is_relayed(coll, senders, remote, block.bytes) ? 1 : remote.count,
                           block);
    }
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

static void spread(struct coll *coll)
{
    struct span block = blocks_only(&coll->receive);
    bool has_root = collective_word_kind(coll->envelope.collective) == COLLECTIVE_Bcast;
    coll_describe(coll, block);
    bcast_spread(coll, (has_root ? 1 : inter_side(coll, false).count) * block.bytes);
}

static void receive_for_all(struct coll *coll, int senders, coll_step *receive)
{
    int64_t bytes = blocks_only(&coll->receive).bytes;
    bool spreads = bytes && is_relayed(coll, senders, inter_side(coll, true), bytes);
    if (!spreads || inter_leads(coll))
        receive(coll);
    if (spreads)
        coll->next = spread;
}

static void send_broadcast(struct coll *coll)
{
    send_to_all(coll, 1);
}

static void receive_broadcast(struct coll *coll)
{
    receive_for_all(coll, 1, receive_from_root);
}

static void allgather(struct coll *coll)
{
    send_to_all(coll, inter_side(coll, true).count);
    receive_for_all(coll, inter_side(coll, false).count, receive_from_each);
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
    bool is_broadcast = kind == COLLECTIVE_Bcast;
    if (gathers == (root == MPI_ROOT)) {
        coll.receive = receive;
        coll_step *take = is_broadcast ? receive_broadcast : receive_from_root;
        return inter_launch(&coll, gathers ? receive_from_each : take, form, request);
    }
    coll.send = send;
    coll_step *give = is_broadcast ? send_broadcast : send_to_each;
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
