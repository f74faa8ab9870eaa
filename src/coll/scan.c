/* Inclusive and exclusive scans, by doubling: in the round with distance d, a rank sends what it
 * has combined so far to rank + d, and puts what rank - d sends in front of it. That takes log p
 * rounds of n bytes. Long data goes a segment at a time. */
#include "api.h"
#include "coll/fold.h"
#include "coll/scratch.h"

static coll_step start_segment, exchange;

static bool is_exclusive(const struct coll *coll)
{
    return collective_word_kind(coll->envelope.collective) == COLLECTIVE_Exscan;
}

static ALWAYS_INLINE struct span segment_of(const struct coll *coll, const struct blocks *buffer)
{
    return span_part(blocks_only(buffer), coll->offset, coll->bytes);
}

/* `spare` has room for what arrives, and after it for an exclusive scan's running `partial`. */
static void combine(struct coll *coll)
{
    const char *arrived = coll->spare;
    if (coll->rank >= coll->stride) {
        char *running = is_exclusive(coll) ? coll->spare + coll->bytes : coll->result;
        if (!is_exclusive(coll) || coll->rank + 2 * coll->stride < coll->size) {
            reduction_apply(&coll->reduction, arrived, coll->partial, running, coll->bytes);
            coll->partial = running;
        }
        if (is_exclusive(coll) && coll->stride == 1)
            memcpy(coll->result, arrived, coll->bytes);
        else if (is_exclusive(coll))
            reduction_apply(&coll->reduction, arrived, coll->result, coll->result, coll->bytes);
    }
    coll->stride *= 2;
    exchange(coll);
}

static void end_segment(struct coll *coll)
{
    if (coll->receive.type)
        fold_unpack(segment_of(coll, &coll->receive), coll->rank ? coll->result : coll->partial);
    scratch_release(&coll->scratch);
    coll->offset += coll->bytes;
    if (coll->offset < coll->envelope.bytes)
        coll->next = start_segment;
}

static void exchange(struct coll *coll)
{
    if (coll->stride >= coll->size) {
        end_segment(coll);
        return;
    }
    if (coll->rank + coll->stride < coll->size)
        coll_send(coll, coll->rank + coll->stride, span_of_bytes(coll->partial, coll->bytes));
    if (coll->rank >= coll->stride)
        coll_receive(coll, coll->rank - coll->stride, span_of_bytes(coll->spare, coll->bytes));
    coll->next = combine;
}

static void start_segment(struct coll *coll)
{
    coll->bytes = min64(coll->envelope.bytes - coll->offset, fold_whole_units(coll, FOLD_BYTES));
    coll->partial = fold_pack(coll, segment_of(coll, &coll->send));
    if (coll->rank > 0) {
        coll->result = fold_place_for(coll, segment_of(coll, &coll->receive));
        coll->spare = scratch_take(&coll->scratch, 2 * coll->bytes);
    }
    coll->stride = 1;
    exchange(coll);
}

static void start(struct coll *coll)
{
    coll_describe(coll, blocks_only(&coll->send));
    coll->offset = 0;
    start_segment(coll);
}

static int launch(enum collective_kind kind, const void *sendbuf, void *recvbuf, int64_t count,
                  struct datatype *datatype, struct op *op, struct comm *comm, enum call_form form,
                  struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, 0);
    TRY(coll_init_reduction(&coll, op, datatype));
    blocks_set(&coll.send,
               blocks_even(sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, count, datatype));
    bool receives = kind == COLLECTIVE_Scan || comm->rank > 0;
    if (receives)
        blocks_set(&coll.receive, blocks_even(recvbuf, count, datatype));
    if (receives || sendbuf == MPI_IN_PLACE)
        TRY(blocks_check_only(sendbuf == MPI_IN_PLACE ? &coll.send : &coll.receive, "recvbuf"));
    if (receives && sendbuf != MPI_IN_PLACE)
        TRY(overlap_check_buffers(blocks_only(&coll.send), blocks_only(&coll.receive)));
    /* Rank 0 of an exclusive scan receives nothing, but must not go on where all others stop. */
    else if (sendbuf == recvbuf && comm->size > 1)
        TRY(overlap_check_buffers(blocks_only(&coll.send), blocks_only(&coll.send)));
    return coll_launch(&coll, blocks_are_empty(&coll.send) ? NULL : start, form, request);
}

int api_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
             struct op *op, struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Scan, sendbuf, recvbuf, count, datatype, op, comm, form, request);
}

int api_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
               struct op *op, struct comm *comm, enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Exscan, sendbuf, recvbuf, count, datatype, op, comm, form, request);
}
