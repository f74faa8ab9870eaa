/* Allreduce. */
#include "api.h"
#include "coll/algorithm/algorithm.h"
#include "coll/coll.h"
#include "coll/fast_path.h"
#include "coll/nested.h"
#include "coll/operation/launch.h"
#include "coll/pipelined/pipelined.h"
#include "datatype/named.h"

void nested_allreduce(struct coll *coll, struct span operand, struct span result, coll_step *then)
{
    coll_describe(coll, operand);
    if (pipelined_pays(coll->request.comm, operand.bytes))
        pipelined_allreduce(coll, operand, result, 0, then);
    else
        knomial_reduce(coll, coll->request.comm, ALL_RANKS, operand, result, 0, then);
}

static void start(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    nested_allreduce(coll, blocks_only(&call->send), blocks_only(&call->receive), NULL);
}

static void spread_in_group(struct coll *coll)
{
    knomial_bcast(coll, inter_comm(coll), 0, blocks_only(&coll_call_of(coll)->receive), NULL);
}

static void start_inter(struct coll *coll)
{
    const struct coll_call *call = coll_call_of(coll);
    struct span operand = blocks_only(&call->send), result = blocks_only(&call->receive);
    coll_describe(coll, operand);
    if (pipelined_pays(coll->request.comm, operand.bytes))
        pipelined_inter_allreduce(coll, operand, result, NULL);
    else if (operand.bytes)
        inter_reduce(coll, operand, inter_remote(coll).start, result,
                     inter_local(coll).count > 1 ? spread_in_group : NULL);
}

static ALWAYS_INLINE int check(struct coll_call *call)
{
    return coll_call_check_vectors(call, true);
}

static const struct coll_operation operation = {FLOW_ALL_TO_ALL, check, start, start_inter,
                                                .may_use_gpus = true};

static ALWAYS_INLINE int allreduce(enum collective_kind kind, const void *sendbuf, void *recvbuf,
                                   int64_t count, struct datatype *datatype, struct op *op,
                                   struct comm *comm, enum call_form form, struct request **request)
{
    if (LIKELY(sendbuf != recvbuf &&
               fast_path_suits_reduction(comm, form, PLAN_ALLREDUCE, count, datatype, op))) {
        struct reduction reduction;
        TRY(reduction_init(&reduction, op, datatype));
        return fast_path_run((struct fast_call){kind, FLOW_ALL_TO_ALL, .reduction = &reduction,
                                                sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf,
                                                recvbuf, count, datatype},
                             comm);
    }
    return coll_launch(&operation, kind, blocks_even(sendbuf, count, datatype),
                       blocks_even(recvbuf, count, datatype), op, 0, comm, form, request);
}

int api_allreduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                  struct op *op, struct comm *comm, enum call_form form, struct request **request)
{
    return allreduce(COLLECTIVE_Allreduce, sendbuf, recvbuf, count, datatype, op, comm, form,
                     request);
}

int coll_max(enum collective_kind kind, uint64_t *values, int count, struct comm *comm,
             struct request **request)
{
    return allreduce(kind, MPI_IN_PLACE, values, count, named_type(MPI_UINT64_T),
                     handle_find(HANDLE_OP, HANDLE_BITS(MPI_MAX)), comm,
                     request ? CALL_NONBLOCKING : CALL_BLOCKING, request);
}
