/* Neighbourhood collectives: one round, with one message along each edge. Across hosts, the
 * transport paces long ones. */
#include "api.h"
#include "base/error.h"
#include "coll/message.h"
#include "coll/operation/launch.h"

static bool sends_one_block(enum collective_kind kind)
{
    return kind == COLLECTIVE_Neighbor_allgather || kind == COLLECTIVE_Neighbor_allgatherv;
}

static void exchange(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    const struct topology *topology = coll->request.comm->topology;
    const int *sources = topology_sources(topology),
              *destinations = topology_destinations(topology);
    bool is_one = sends_one_block(coll_kind(coll));
    /* On a ring of one or two, both neighbours are the same rank, and messages match in order. What
     * goes up the ring must arrive as from below, so it leaves first. */
    int swap = topology->kind == MPI_CART;
    for (int i = 0; i < topology->outdegree; i++)
        if (destinations[i ^ swap] != MPI_PROC_NULL)
            coll_send_block(coll, destinations[i ^ swap],
                            blocks_at(&call->send, is_one ? 0 : i ^ swap));
    for (int i = 0; i < topology->indegree; i++)
        if (sources[i] != MPI_PROC_NULL)
            coll_receive_block(coll, sources[i], blocks_at(&call->receive, i));
}

static int check(struct coll_call *call)
{
    const struct comm *comm = call->coll.request.comm;
    if (!comm->topology)
        return error_new(MPI_ERR_TOPOLOGY, "comm=%s has no topology", comm_name(comm));
    call->send_blocks = comm->topology->outdegree;
    call->receive_blocks = comm->topology->indegree;
    TRY(blocks_check_any(&call->send, "sendbuf", call->send_blocks));
    return blocks_check_any(&call->receive, "recvbuf", call->receive_blocks);
}

static const struct coll_operation neighbor = {FLOW_ALL_TO_ALL, check, .first = exchange};

int api_neighbor_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                           void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                           struct comm *comm, enum call_form form, struct request **request)
{
    return coll_launch(&neighbor, COLLECTIVE_Neighbor_allgather,
                       blocks_even(sendbuf, sendcount, sendtype),
                       blocks_even(recvbuf, recvcount, recvtype), NULL, 0, comm, form, request);
}

int api_neighbor_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                            void *recvbuf, struct integers recvcounts, struct integers displs,
                            struct datatype *recvtype, struct comm *comm, enum call_form form,
                            struct request **request)
{
    return coll_launch(
        &neighbor, COLLECTIVE_Neighbor_allgatherv, blocks_even(sendbuf, sendcount, sendtype),
        blocks_uneven(recvbuf, recvcounts, displs, recvtype), NULL, 0, comm, form, request);
}

int api_neighbor_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                          void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                          struct comm *comm, enum call_form form, struct request **request)
{
    return coll_launch(&neighbor, COLLECTIVE_Neighbor_alltoall,
                       blocks_even(sendbuf, sendcount, sendtype),
                       blocks_even(recvbuf, recvcount, recvtype), NULL, 0, comm, form, request);
}

int api_neighbor_alltoallv(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                           struct datatype *sendtype, void *recvbuf, struct integers recvcounts,
                           struct integers rdispls, struct datatype *recvtype, struct comm *comm,
                           enum call_form form, struct request **request)
{
    return coll_launch(&neighbor, COLLECTIVE_Neighbor_alltoallv,
                       blocks_uneven(sendbuf, sendcounts, sdispls, sendtype),
                       blocks_uneven(recvbuf, recvcounts, rdispls, recvtype), NULL, 0, comm, form,
                       request);
}

int api_neighbor_alltoallw(const void *sendbuf, struct integers sendcounts,
                           const MPI_Aint sdispls[], struct datatype *const *sendtypes,
                           void *recvbuf, struct integers recvcounts, const MPI_Aint rdispls[],
                           struct datatype *const *recvtypes, struct comm *comm,
                           enum call_form form, struct request **request)
{
    return coll_launch(&neighbor, COLLECTIVE_Neighbor_alltoallw,
                       blocks_typed(sendbuf, sendcounts, INTEGERS(sdispls), sendtypes),
                       blocks_typed(recvbuf, recvcounts, INTEGERS(rdispls), recvtypes), NULL, 0,
                       comm, form, request);
}
