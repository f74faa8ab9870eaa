/* Reductions between the groups of an intercommunicator. One rank of a group, the root or else the
 * first, collects the other group's operands and combines them in rank order. It then gives each of
 * its own group their share: 2 rounds, and p * n bytes at that rank. Data goes a window at a time.
 *
 * The send buffer's count is that of the whole vector, and `root` is the remote collector. */
#include "api.h"
#include "coll/fold.h"
#include "coll/inter.h"

static coll_step start_window;

static enum collective_kind kind_of(const struct coll *coll)
{
    return collective_word_kind(coll->envelope.collective);
}

static bool collects(const struct coll *coll)
{
    return kind_of(coll) == COLLECTIVE_Reduce ? coll->rank == coll->root
                                              : coll->rank == inter_side(coll, true).first;
}

static int64_t share_bytes(const struct coll *coll, int member)
{
    const struct blocks *receive = &coll->receive;
    int64_t count = receive->counts.values ? integers_at(receive->counts, member) : receive->count;
    return count * receive->type->size;
}

/* What this window has of a share that lies at `start` in the vector. `offset` counts from there.
 */
static struct span share_in_window(const struct coll *coll, int64_t start, int member)
{
    int64_t from = max64(start, coll->offset);
    int64_t to = min64(start + share_bytes(coll, member), coll->offset + coll->bytes);
    return (struct span){coll->receive.base, coll->receive.type, from - start, max64(to - from, 0)};
}

static bool scatters(const struct coll *coll)
{
    return kind_of(coll) != COLLECTIVE_Reduce && kind_of(coll) != COLLECTIVE_Allreduce;
}

static void end_window(struct coll *coll)
{
    coll->offset += coll->bytes;
    if (coll->offset < coll->envelope.bytes)
        coll->next = start_window;
}

static void scatter_result(struct coll *coll, struct side own)
{
    int64_t start = share_bytes(coll, 0);
    for (int member = 1; member < own.count; start += share_bytes(coll, member++)) {
        struct span part = share_in_window(coll, start, member);
        if (part.bytes)
            coll_send(
                coll, own.first + member,
                span_of_bytes(coll->result + (start + part.offset - coll->offset), part.bytes));
    }
}

static void combine(struct coll *coll)
{
    struct side own = inter_side(coll, true);
    fold_slots(coll);
    if (scatters(coll))
        scatter_result(coll, own);
    else if (kind_of(coll) == COLLECTIVE_Allreduce)
        inter_send_to_side(coll, own, span_of_bytes(coll->result, coll->bytes));
    struct span mine = share_in_window(coll, 0, 0);
    if (mine.bytes)
        span_write(&mine, 0, mine.bytes, coll->result);
    coll->next = end_window;
}

static void collect(struct coll *coll)
{
    struct side remote = inter_side(coll, false);
    char *slots = coll->result = scratch_take(&coll->scratch, remote.count * coll->bytes);
    coll->fold = (struct fold){.mine = slots,
                               .result = slots,
                               .slots = slots,
                               .bytes = coll->bytes,
                               .count = remote.count};
    for (int i = 0; i < remote.count; i++)
        coll_receive(coll, remote.first + i, span_of_bytes(slots + i * coll->bytes, coll->bytes));
    coll->next = combine;
}

static void receive_share(struct coll *coll)
{
    struct side own = inter_side(coll, true);
    int64_t start = 0;
    for (int member = 0; scatters(coll) && member < coll->rank - own.first; member++)
        start += share_bytes(coll, member);
    struct span part = share_in_window(coll, start, coll->rank - own.first);
    if (part.bytes)
        coll_receive(coll, own.first, part);
}

static void start_window(struct coll *coll)
{
    scratch_release(&coll->scratch);
    coll->bytes = min64(coll->envelope.bytes - coll->offset, fold_whole_units(coll, FOLD_BYTES));
    if (coll->rank != coll->root)
        coll_send(coll, coll->root, span_part(blocks_only(&coll->send), coll->offset, coll->bytes));
    coll->next = end_window;
    if (collects(coll))
        collect(coll);
    else if (coll->receive.type)
        receive_share(coll);
}

static void start(struct coll *coll)
{
    if (!coll->reduction.op)
        return;
    coll_describe(coll, blocks_only(coll->rank == coll->root ? &coll->receive : &coll->send));
    coll->offset = 0;
    if (coll->envelope.bytes)
        start_window(coll);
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
    return coll_launch(&coll, start, form, request);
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
