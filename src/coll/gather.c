/* Gather and scatter, straight between the root and each rank: one round. The root must copy every
 * block once whatever the algorithm, and a tree would only copy them again on the way. */
#include "api.h"
#include "coll/bundle.h"
#include "coll/express.h"
#include "coll/plan.h"

static void gather(struct coll *coll)
{
    if (coll->rank != coll->root) {
        coll_send_block(coll, coll->root, blocks_only(&coll->send));
        return;
    }
    for (int rank = 0; rank < coll->size; rank++)
        if (rank != coll->rank)
            coll_receive_block(coll, rank, blocks_at(&coll->receive, rank));
    if (!coll->in_place)
        coll_copy_block(coll, blocks_at(&coll->receive, coll->rank), blocks_only(&coll->send));
}

static void scatter(struct coll *coll)
{
    if (coll->rank != coll->root) {
        coll_receive_block(coll, coll->root, blocks_only(&coll->receive));
        return;
    }
    for (int rank = 0; rank < coll->size; rank++)
        if (rank != coll->rank)
            coll_send_block(coll, rank, blocks_at(&coll->send, rank));
    if (!coll->in_place)
        coll_copy_block(coll, blocks_only(&coll->receive), blocks_at(&coll->send, coll->rank));
}

/* `all` is the root's buffer, and `own` the one that every rank has. */
static ALWAYS_INLINE int launch(enum collective_kind kind, struct blocks all, struct blocks own,
                                int root, struct comm *comm, enum call_form form,
                                struct request **request)
{
    bool gathers = kind == COLLECTIVE_Gather || kind == COLLECTIVE_Gatherv;
    bool is_even = kind == COLLECTIVE_Gather || kind == COLLECTIVE_Scatter;
    struct coll coll;
    coll_init(&coll, kind, comm, root);
    coll.in_place = own.base == MPI_IN_PLACE;
    struct blocks *roots = gathers ? &coll.receive : &coll.send;
    blocks_set(roots, all);
    blocks_set(gathers ? &coll.send : &coll.receive, own);
    if (comm->rank != root && coll.in_place)
        return coll_refuse_in_place(gathers ? "sendbuf" : "recvbuf", &coll);
    if (comm->rank == root && !is_even)
        TRY(blocks_check(roots, gathers ? "recvbuf" : "sendbuf", comm->size));
    if (comm->rank == root && !coll.in_place)
        TRY(blocks_check_apart(&own, &all, root));
    bool is_empty = is_even && blocks_are_empty(&all) && blocks_are_empty(&own);
    coll_step *first = gathers ? gather : scatter;
    if (is_even && UNLIKELY(plan_shared_hosts(comm)) &&
        plan_bundles(blocks_only(comm->rank == root ? &all : &own).bytes, comm->size))
        first = gathers ? bundle_gather : bundle_scatter;
    return coll_launch(&coll, is_empty ? NULL : first, form, request);
}

int api_gather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
               int64_t recvcount, struct datatype *recvtype, int root, struct comm *comm,
               enum call_form form, struct request **request)
{
    struct blocks own = blocks_even(sendbuf, sendcount, sendtype);
    struct blocks all = blocks_even(recvbuf, recvcount, recvtype);
    if (express_suits_rooted(comm, form, own, all, root))
        return express_gather(sendbuf, recvbuf, sendcount, sendtype, root, comm);
    return launch(COLLECTIVE_Gather, all, own, root, comm, form, request);
}

int api_gatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                struct integers recvcounts, struct integers displs, struct datatype *recvtype,
                int root, struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Gatherv, blocks_uneven(recvbuf, recvcounts, displs, recvtype),
                  blocks_even(sendbuf, sendcount, sendtype), root, comm, form, request);
}

int api_scatter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                int64_t recvcount, struct datatype *recvtype, int root, struct comm *comm,
                enum call_form form, struct request **request)
{
    struct blocks all = blocks_even(sendbuf, sendcount, sendtype);
    struct blocks own = blocks_even(recvbuf, recvcount, recvtype);
    if (express_suits_rooted(comm, form, own, all, root))
        return express_scatter(sendbuf, recvbuf, recvcount, recvtype, root, comm);
    return launch(COLLECTIVE_Scatter, all, own, root, comm, form, request);
}

int api_scatterv(const void *sendbuf, struct integers sendcounts, struct integers displs,
                 struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                 struct datatype *recvtype, int root, struct comm *comm, enum call_form form,
                 struct request **request)
{
    return launch(COLLECTIVE_Scatterv, blocks_uneven(sendbuf, sendcounts, displs, sendtype),
                  blocks_even(recvbuf, recvcount, recvtype), root, comm, form, request);
}
