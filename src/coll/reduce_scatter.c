/* Reduce-scatter. Each rank sends every other its block, and combines the p copies of its own: one
 * round, p messages and n bytes a rank. Long blocks go a window at a time.
 *
 * Where ranks share hosts it is an allreduce of which each keeps a part: that crosses the network
 * once for each host, and combines ranks in the order that other reductions use there. So it is
 * for many ranks and short blocks, where p * p messages would cost more than the data. */
#include "api.h"
#include "coll/device.h"
#include "coll/fold.h"
#include "coll/plan.h"
#include "coll/reduce.h"

static coll_step exchange_window, start_as_allreduce;

/* In place, a window of the result may overwrite input that later windows need. So there the result
 * collects in `spare`. */
static ALWAYS_INLINE struct span result_block(const struct coll *coll)
{
    struct span block = blocks_only(&coll->receive);
    return coll->in_place ? span_of_bytes(coll->spare, block.bytes) : block;
}

static void finish_window(struct coll *coll)
{
    struct span window = coll_window_of(coll, result_block(coll));
    if (window.bytes) {
        fold_finish(coll);
        fold_unpack(window, coll->result);
    }
    scratch_release(&coll->scratch);
    coll->offset += coll->bytes;
    for (int rank = 0; rank < coll->size; rank++)
        if (coll->offset < blocks_bytes_of(&coll->send, rank))
            coll->next = exchange_window;
    if (!coll->next && coll->in_place)
        fold_unpack(blocks_only(&coll->receive), coll->spare);
}

static void exchange_window(struct coll *coll)
{
    struct span block = {coll->send.base, coll->send.type, 0, 0}, mine = block;
    for (int rank = 0; rank < coll->size; rank++) {
        block = span_part(block, block.bytes, blocks_bytes_of(&coll->send, rank));
        if (rank == coll->rank) {
            mine = block;
        } else if (block.bytes > coll->offset) {
            coll_describe(coll, block);
            coll_send(coll, rank, coll_window_of(coll, block));
        }
    }
    struct span window = coll_window_of(coll, mine);
    if (window.bytes) {
        struct team all = team_of_all(coll->size, coll->rank);
        coll_describe(coll, mine);
        coll->result = fold_place_for(coll, coll_window_of(coll, result_block(coll)));
        fold_start(coll, &all, fold_pack(coll, window), coll->result, window.bytes, false);
    }
    coll->next = finish_window;
}

static void start(struct coll *coll)
{
    int64_t mean = blocks_bytes_before(&coll->send, coll->size) / coll->size;
    if (coll->size > 2 && !group_hosts(coll->request.comm->group) &&
        plan_reduce_scatter_by_tree(coll->size, mean)) {
        start_as_allreduce(coll);
        return;
    }
    coll->offset = 0;
    coll->bytes = fold_whole_units(coll, FOLD_BYTES);
    if (coll->in_place)
        coll_take_spare(coll, blocks_only(&coll->receive).bytes);
    exchange_window(coll);
}

/* In place this overwrites only input that has been combined, since no block starts before the
 * buffer does. */
static void keep_own_part(struct coll *coll)
{
    struct span own = blocks_only(&coll->receive);
    int64_t start = blocks_bytes_before(&coll->send, coll->rank), from = max64(start, coll->offset);
    int64_t to = min64(start + own.bytes, coll->offset + coll->bytes);
    if (from < to)
        span_write(&own, from - start, to - from, coll->result + (from - coll->offset));
}

static void start_as_allreduce(struct coll *coll)
{
    coll_describe(coll, (struct span){coll->send.base, coll->send.type, 0,
                                      blocks_bytes_before(&coll->send, coll->size)});
    if (coll->envelope.bytes)
        reduce_in_segments(coll, keep_own_part);
}

static ALWAYS_INLINE int launch(enum collective_kind kind, struct blocks send,
                                struct blocks receive, struct op *op, struct comm *comm,
                                enum call_form form, struct request **request)
{
    struct coll coll;
    coll_init(&coll, kind, comm, 0);
    TRY(coll_init_reduction(&coll, op, send.type));
    coll.in_place = send.base == MPI_IN_PLACE;
    blocks_set(&coll.send, send);
    blocks_set(&coll.receive, receive);
    if (coll.in_place)
        coll.send.base = receive.base;
    if (send.counts.values) {
        TRY(blocks_check(&coll.send, coll.in_place ? "recvbuf" : "sendbuf", comm->size));
        TRY(blocks_check_only(&coll.receive, "recvbuf"));
    }
    if (!coll.in_place) /* the send buffer holds at least as much as this rank receives */
        TRY(overlap_check_buffers(span_of(send.base, receive.count, send.type),
                                  blocks_only(&coll.receive)));
    bool is_empty = !send.type->size || (!send.counts.values && !send.count);
    coll_step *first = is_empty ? NULL : plan_shared_hosts(comm) ? start_as_allreduce : start;
    return coll_launch(&coll, device_or(&coll, first), form, request);
}

int api_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                             struct datatype *datatype, struct op *op, struct comm *comm,
                             enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Reduce_scatter_block, blocks_even(sendbuf, recvcount, datatype),
                  blocks_even(recvbuf, recvcount, datatype), op, comm, form, request);
}

int api_reduce_scatter(const void *sendbuf, void *recvbuf, struct integers recvcounts,
                       struct datatype *datatype, struct op *op, struct comm *comm,
                       enum call_form form, struct request **request)
{
    return launch(COLLECTIVE_Reduce_scatter,
                  blocks_uneven(sendbuf, recvcounts, (struct integers){0}, datatype),
                  blocks_even(recvbuf, integers_at(recvcounts, comm->rank), datatype), op, comm,
                  form, request);
}
