/* All-to-all, and its v and w forms. */
#include "api.h"
#include "coll/aggregated/aggregated.h"
#include "coll/algorithm/algorithm.h"
#include "coll/fast_path.h"
#include "coll/nested.h"
#include "coll/operation/launch.h"

/* Between groups, the blocks of the two directions may differ, and so count as uneven. */
static NO_INLINE void cross_hosts(struct coll *coll, struct comm *comm, const struct blocks *send,
                                  const struct blocks *receive, coll_step *then)
{
    bool is_even = !receive->counts.values && comm == coll->request.comm;
    struct mesh_shape shape;
    if (!shape_mesh(&shape, coll->request.comm, (int)max64(comm->size, comm->peer_count),
                    is_even ? blocks_only(receive).bytes : UNEVEN_BLOCKS))
        paced_alltoall(coll, comm, send, receive, 0, then);
    else if (is_even)
        bruck_alltoall(coll, shape, send, receive, then);
    else
        batched_alltoall(coll, shape, comm, send, receive, then);
}

static ALWAYS_INLINE void exchange(struct coll *coll, struct comm *comm, const struct blocks *send,
                                   const struct blocks *receive, coll_step *then)
{
    if (UNLIKELY(group_hosts(coll->request.comm->group)))
        cross_hosts(coll, comm, send, receive, then);
    else
        pairwise_alltoall(coll, comm, send, receive, then);
}

void nested_alltoall(struct coll *coll, const struct blocks *send, const struct blocks *receive,
                     coll_step *then)
{
    exchange(coll, coll->request.comm, send, receive, then);
}

static void start(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    nested_alltoall(coll, call->send.base == MPI_IN_PLACE ? &call->receive : &call->send,
                    &call->receive, NULL);
}

static void start_inter(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    exchange(coll, inter_comm(coll), &call->send, &call->receive, NULL);
}

static ALWAYS_INLINE int check(struct coll_call *call)
{
    const struct blocks *send = &call->send, *receive = &call->receive;
    int rank = call->coll.rank, size = call->coll.size;
    bool in_place = send->base == MPI_IN_PLACE;
    if (receive->counts.values) {
        TRY(in_place ? MPI_SUCCESS : blocks_check(send, "sendbuf", size));
        TRY(blocks_check(receive, "recvbuf", size));
    } else {
        coll_call_skip_if_empty(call);
    }
    return in_place ? MPI_SUCCESS
                    : overlap_check_buffers(blocks_at(send, rank), blocks_at(receive, rank));
}

static const struct coll_operation alltoall = {FLOW_ALL_TO_ALL, check, start,
                                               .first_inter = start_inter};

int api_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                 enum call_form form, struct request **request)
{
    struct blocks send = blocks_even(sendbuf, sendcount, sendtype);
    struct blocks receive = blocks_even(recvbuf, recvcount, recvtype);
    if (LIKELY(fast_path_suits_blocks(comm, form, send, receive)))
        return fast_path_run((struct fast_call){COLLECTIVE_Alltoall, FLOW_ALL_TO_ALL,
                                                .scatters = true, .send = sendbuf, recvbuf,
                                                recvcount, recvtype},
                             comm);
    return coll_launch(&alltoall, COLLECTIVE_Alltoall, send, receive, NULL, 0, comm, form, request);
}

int api_alltoallv(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                  struct datatype *sendtype, void *recvbuf, struct integers recvcounts,
                  struct integers rdispls, struct datatype *recvtype, struct comm *comm,
                  enum call_form form, struct request **request)
{
    return coll_launch(
        &alltoall, COLLECTIVE_Alltoallv, blocks_uneven(sendbuf, sendcounts, sdispls, sendtype),
        blocks_uneven(recvbuf, recvcounts, rdispls, recvtype), NULL, 0, comm, form, request);
}

int api_alltoallw(const void *sendbuf, struct integers sendcounts, struct integers sdispls,
                  struct datatype *const *sendtypes, void *recvbuf, struct integers recvcounts,
                  struct integers rdispls, struct datatype *const *recvtypes, struct comm *comm,
                  enum call_form form, struct request **request)
{
    return coll_launch(
        &alltoall, COLLECTIVE_Alltoallw, blocks_typed(sendbuf, sendcounts, sdispls, sendtypes),
        blocks_typed(recvbuf, recvcounts, rdispls, recvtypes), NULL, 0, comm, form, request);
}
