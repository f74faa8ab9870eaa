/* Reduce-scatter. Each rank sends every other its block, and combines the p copies of its own: one
 * round, p messages and n bytes a rank. Long blocks go a window at a time. On one host they go by
 * halving, in log p rounds: the same messages and bytes, but each is combined as it arrives, which
 * saves one copy in three.
 *
 * Where ranks share hosts it is an allreduce of which each keeps a part: that crosses the network
 * once for each host, and combines ranks in the order that other reductions use there. So it is
 * for many ranks and short blocks, where p * p messages would cost more than the data. */
#include "api.h"
#include "coll/device.h"
#include "coll/fold.h"
#include "coll/plan.h"
#include "coll/reduce.h"

static coll_step exchange_window, halve_window, start_as_allreduce;

/* In place, a window of the result may overwrite input that later windows need. So there the result
 * collects in `spare`. */
static ALWAYS_INLINE struct span result_block(const struct coll *coll)
{
    struct span block = blocks_only(&coll->receive);
    return coll->in_place ? span_of_bytes(coll->spare, block.bytes) : block;
}

static void end_window(struct coll *coll, coll_step *next_window)
{
    struct span window = coll_window_of(coll, result_block(coll));
    if (window.bytes)
        fold_unpack(window, coll->result);
    scratch_release(&coll->scratch);
    coll->offset += coll->bytes;
    for (int rank = 0; rank < coll->size; rank++)
        if (coll->offset < blocks_bytes_of(&coll->send, rank))
            coll->next = next_window;
    if (!coll->next && coll->in_place)
        fold_unpack(blocks_only(&coll->receive), coll->spare);
}

static void finish_exchange(struct coll *coll)
{
    if (blocks_only(&coll->receive).bytes > coll->offset)
        fold_finish(coll);
    end_window(coll, exchange_window);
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
    coll->next = finish_exchange;
}

/* The rank that holds what an aligned run of ranks makes of a block. It is always one of the two
 * that hold it for the run's halves, and in the end the block's owner. */
static int holder_of(const struct coll *coll, int owner, int first, int width)
{
    while (first + (owner & (width - 1)) >= coll->size)
        width /= 2;
    return first + (owner & (width - 1));
}

/* For a block that this rank holds in its run of `stride`. It combines only every other block, and
 * `fold` has a slot for each of those. */
static void halve_block(struct coll *coll, int owner, struct span window)
{
    int width = coll->stride, own = coll->rank & -width, other = own ^ width;
    char *slot = owner == coll->rank ? coll->result : coll->fold.slots + owner / 2 * coll->bytes;
    bool is_combined = width > 1 && own + 1 < coll->size;
    int partner = holder_of(coll, owner, other, width);
    if (holder_of(coll, owner, own & other, 2 * width) == partner)
        coll_send(coll, partner, is_combined ? span_of_bytes(slot, window.bytes) : window);
    else
        fold_on_arrival(coll, partner, is_combined ? slot : fold_pack(coll, window), own < other,
                        span_of_bytes(slot, window.bytes));
}

static void halve(struct coll *coll)
{
    int width = coll->stride, own = coll->rank & -width;
    if (width >= coll->size) {
        end_window(coll, halve_window);
        return;
    }
    struct span block = {coll->send.base, coll->send.type, 0, 0};
    for (int owner = 0; (own ^ width) < coll->size && owner < coll->size; owner++) {
        block = span_part(block, block.bytes, blocks_bytes_of(&coll->send, owner));
        if (block.bytes > coll->offset && holder_of(coll, owner, own, width) == coll->rank) {
            coll_describe(coll, block);
            halve_block(coll, owner, coll_window_of(coll, block));
        }
    }
    coll->stride *= 2;
    coll->next = halve;
}

static void halve_window(struct coll *coll)
{
    coll->fold.slots = scratch_take(&coll->scratch, divide_up(coll->size, 2) * coll->bytes);
    coll->result = fold_place_for(coll, coll_window_of(coll, result_block(coll)));
    coll->stride = 1;
    halve(coll);
}

static void start(struct coll *coll)
{
    int64_t mean = blocks_bytes_before(&coll->send, coll->size) / coll->size;
    bool has_choice = coll->size > 2 && !group_hosts(coll->request.comm->group);
    if (has_choice && plan_reduce_scatter_by_tree(coll->size, mean)) {
        start_as_allreduce(coll);
        return;
    }
    coll->offset = 0;
    coll->bytes = fold_whole_units(coll, FOLD_BYTES);
    if (coll->in_place)
        coll_take_spare(coll, blocks_only(&coll->receive).bytes);
    if (has_choice && mean >= CHUNK_BYTES && fold_suits_arrival(&coll->reduction))
        halve_window(coll);
    else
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
