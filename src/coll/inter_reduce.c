/* Reductions between the groups of an intercommunicator. A group reduces its operands to its first
 * rank, which sends the result to the root, or to the other group's first rank. That one broadcasts
 * it, or gives each of its group their share.
 *
 * The send buffer's count is that of the whole vector, and `root` is the rank that gets the result.
 * On a first rank, `spare` holds the result that leaves and then one that is to be shared out. */
#include "api.h"
#include "coll/bcast.h"
#include "coll/fold.h"
#include "coll/inter.h"
#include "coll/reduce.h"

static bool scatters(const struct coll *coll)
{
    return coll_kind(coll) != COLLECTIVE_Reduce && coll_kind(coll) != COLLECTIVE_Allreduce;
}

static void scatter_result(struct coll *coll)
{
    struct span own = blocks_only(&coll->receive);
    char *share = coll->spare + coll->envelope.bytes;
    span_write(&own, 0, own.bytes, share);
    for (int member = 1; member < coll->inter->size; member++) {
        share += blocks_bytes_of(&coll->receive, member - 1);
        if (blocks_bytes_of(&coll->receive, member))
            coll_send(coll, coll->rank + member,
                      span_of_bytes(share, blocks_bytes_of(&coll->receive, member)));
    }
}

static void spread_result(struct coll *coll)
{
    if (coll_kind(coll) == COLLECTIVE_Allreduce && coll->inter->size > 1)
        bcast_spread(coll, blocks_only(&coll->receive));
}

static void pass_result(struct coll *coll)
{
    int64_t bytes = coll->envelope.bytes;
    coll->next = spread_result;
    if (!inter_leads(coll)) {
        if (scatters(coll) && blocks_only(&coll->receive).bytes)
            coll_receive(coll, inter_side(coll, true).first, blocks_only(&coll->receive));
        return;
    }
    coll_send(coll, coll->root,
              coll->inter->size > 1 ? span_of_bytes(coll->spare, bytes) : blocks_only(&coll->send));
    if (scatters(coll)) {
        coll_receive(coll, coll->root, span_of_bytes(coll->spare + bytes, bytes));
        coll->next = scatter_result;
    } else if (coll_kind(coll) == COLLECTIVE_Allreduce) {
        coll_receive(coll, coll->root, blocks_only(&coll->receive));
    }
}

static void keep_segment(struct coll *coll)
{
    if (inter_leads(coll))
        memcpy(coll->spare + coll->offset, coll->result, coll->bytes);
}

static void start(struct coll *coll)
{
    if (!coll->reduction.op)
        return;
    if (coll->rank == coll->root) {
        coll_receive_block(coll, inter_side(coll, false).first, blocks_only(&coll->receive));
        return;
    }
    coll_describe(coll, blocks_only(&coll->send));
    if (!coll->envelope.bytes)
        return;
    int results = !inter_leads(coll) ? 0 : scatters(coll) ? 2 : coll->inter->size > 1;
    if (results)
        coll_take_spare(coll, results * coll->envelope.bytes);
    if (coll->inter->size > 1)
        reduce_in_segments(coll, keep_segment);
    inter_go_on_with(coll, pass_result);
}

int api_reduce_inter(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                     struct op *op, int root, struct comm *comm, enum call_form form,
                     struct request **request)
{
    struct coll coll;
    inter_init(&coll, COLLECTIVE_Reduce, comm, root);
    if (root == MPI_ROOT)
        coll.receive = blocks_even(recvbuf, count, datatype);
    else if (root != MPI_PROC_NULL)
        coll.send = blocks_even(sendbuf, count, datatype);
    if (root != MPI_PROC_NULL)
        TRY(coll_init_reduction(&coll, op, datatype));
    return inter_launch(&coll, start, form, request);
}

static int launch(enum collective_kind kind, struct blocks send, struct blocks receive,
                  struct op *op, struct comm *comm, enum call_form form, struct request **request)
{
    struct coll coll;
    inter_init(&coll, kind, comm, MPI_PROC_NULL);
    TRY(coll_init_reduction(&coll, op, send.type));
    coll.root = inter_side(&coll, false).first;
    coll.send = send;
    coll.receive = receive;
    coll.receive_blocks = comm->size;
    TRY(blocks_check_only(&send, "sendbuf"));
    TRY(blocks_check_only(&receive, "recvbuf"));
    return inter_run(&coll, start, form, request);
}

int api_allreduce_inter(const void *sendbuf, void *recvbuf, int64_t count,
                        struct datatype *datatype, struct op *op, struct comm *comm,
                        enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Allreduce, blocks_even(sendbuf, count, datatype),
                  blocks_even(recvbuf, count, datatype), op, comm, form, request);
}

int api_reduce_scatter_block_inter(const void *sendbuf, void *recvbuf, int64_t recvcount,
                                   struct datatype *datatype, struct op *op, struct comm *comm,
                                   enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Reduce_scatter_block,
                  blocks_even(sendbuf, comm->size * recvcount, datatype),
                  blocks_even(recvbuf, recvcount, datatype), op, comm, form, request);
}

int api_reduce_scatter_inter(const void *sendbuf, void *recvbuf, struct integers recvcounts,
                             struct datatype *datatype, struct op *op, struct comm *comm,
                             enum call_form form, struct request **request)
{
    int64_t total = 0;
    for (int rank = 0; rank < comm->size; rank++)
        total += integers_at(recvcounts, rank);
    struct blocks receive = blocks_even(recvbuf, integers_at(recvcounts, comm->rank), datatype);
    receive.counts = recvcounts;
    return launch(COLLECTIVE_Reduce_scatter, blocks_even(sendbuf, total, datatype), receive, op,
                  comm, form, request);
}
