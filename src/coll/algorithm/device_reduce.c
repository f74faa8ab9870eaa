/* Reductions on the GPUs of each host, as a direct reduce-scatter over IPC buffers.
 *
 * The vector goes in rounds. In each, a rank packs that part of its input into its buffer, which
 * all the others map. It takes one share of the part, combines that straight out of the buffers, in
 * the order of the usual algorithms, and writes it back to the buffer of every rank that wants it.
 * No other rank touches that share. After a barrier, each unpacks what it wants.
 *
 * Across hosts, the ranks that have the same share on each reduce it among them before they write
 * it back. So a host has as many shares as the narrowest has ranks. Members are this host's ranks.
 */
#include "base/error.h"
#include "coll/algorithm/algorithm.h"
#include "coll/algorithm/scan_table.h"
#include "coll/call.h"
#include "coll/pipelined/pipelined.h"
#include "coll/scratch.h"
#include "datatype/device.h"
#include "datatype/device_type.h"
#include "datatype/named.h"
#include "gpu/block.h"
#include "gpu/ipc.h"
#include "op/device_kernel.h"

enum { INPUT, OUTPUT };
enum { WORK_BYTES = 64 * 1024 * 1024, SHARE_ELEMENTS = 256 };

/* What a rank tells the others. */
struct exports {
    bool is_ready;
    uint64_t shape; /* sums up the counts of reduce-scatter, which no message checks */
    struct ipc_handle ipc_handle;
};

struct member {
    struct exports exports;
    char *buffer; /* as mapped here */
};

struct device_reduce {
    bool *is_done;
    struct grid grid;
    struct device_kernel kernel;
    struct ipc_buffer buffer;
    struct block *work;          /* or NULL */
    int64_t slot_bytes;          /* `work` has room for some segments this long */
    struct coll_segment round;   /* of the vector */
    struct coll_segment segment; /* of the round */
    struct scan_row *rows;       /* in a scan */
    struct member *members;
};

static bool scatters(const struct coll *coll)
{
    return coll_kind(coll) == COLLECTIVE_Reduce_scatter ||
           coll_kind(coll) == COLLECTIVE_Reduce_scatter_block;
}

static bool scans(const struct coll *coll)
{
    return coll_kind(coll) == COLLECTIVE_Scan || coll_kind(coll) == COLLECTIVE_Exscan;
}

static struct span own_buffer(const struct coll *coll, int which)
{
    const struct coll_call *call = coll_call_of(coll);
    return which == OUTPUT ? coll_call_result(call)
                           : blocks_joined(&call->send, scatters(coll) ? coll->size : 1);
}

struct gpu *device_reduce_gpu(const struct coll *coll)
{
    struct span input = own_buffer(coll, INPUT), output = own_buffer(coll, OUTPUT);
    struct gpu *gpu = device_gpu_of(&input);
    return gpu ? gpu : device_gpu_of(&output);
}

static struct level level_of_members(const struct coll *coll)
{
    return grid_host_level(&((const struct device_reduce *)coll->state)->grid);
}

static int member_count(const struct coll *coll)
{
    return level_of_members(coll).count;
}

static char *work_slot(const struct device_reduce *state, int index)
{
    return state->work ? state->work->memory + index * state->slot_bytes : NULL;
}

/* Combines the ranks of an aligned run into `into`, or finds a lone one's data where it is. It may
 * use the slots from `slot` on. */
static const char *combine_run(const struct coll *coll, int first, int width, char *into, int slot)
{
    const struct device_reduce *state = coll->state;
    while (width > 1 && first + width / 2 >= member_count(coll))
        width /= 2;
    if (width == 1)
        return state->members[first].buffer + state->segment.offset;
    const char *left = combine_run(coll, first, width / 2, work_slot(state, slot), slot + 1);
    const char *right =
        combine_run(coll, first + width / 2, width / 2, work_slot(state, slot + 1), slot + 2);
    device_kernel_start(&state->kernel, left, right, into, state->segment.bytes);
    return into;
}

static int levels_of(const struct coll *coll)
{
    return member_count(coll) > 1 ? 32 - __builtin_clz(member_count(coll) - 1) : 0;
}

/* The part of the vector that a rank's output is for. */
static struct coll_segment output_of(const struct coll *coll, int rank)
{
    const struct coll_call *call = coll_call_of(coll);
    if (scatters(coll))
        return (struct coll_segment){.offset = blocks_bytes_before(&call->send, rank),
                                     .bytes = blocks_bytes_of(&call->send, rank)};
    bool has_none = (coll_kind(coll) == COLLECTIVE_Reduce && rank != call->root) ||
                    (coll_kind(coll) == COLLECTIVE_Exscan && rank == 0);
    return (struct coll_segment){.bytes = has_none ? 0 : own_buffer(coll, INPUT).bytes};
}

/* What a rank wants of a part of the round. Its length may be negative. */
static struct coll_segment wanted_by(const struct coll *coll, int rank, struct coll_segment part)
{
    const struct device_reduce *state = coll->state;
    struct coll_segment output = output_of(coll, rank);
    int64_t start = output.offset - state->round.offset, from = max64(start, part.offset);
    return (struct coll_segment){
        .offset = from, .bytes = min64(start + output.bytes, part.offset + part.bytes) - from};
}

static void deliver(const struct device_reduce *state, int member, struct coll_segment part,
                    const char *result)
{
    char *to = state->members[member].buffer + part.offset;
    const char *from = result + (part.offset - state->segment.offset);
    if (part.bytes > 0 && to != from)
        gpu_copy(state->kernel.gpu, to, from, part.bytes);
}

static void deliver_to_all(const struct coll *coll, const char *result)
{
    const struct device_reduce *state = coll->state;
    struct level members = level_of_members(coll);
    for (int i = 0; i < members.count; i++) {
        int member = (members.me + i) % members.count;
        deliver(state, member, wanted_by(coll, level_member(&members, member), state->segment),
                result);
    }
}

static void reduce_segment(const struct coll *coll)
{
    const struct device_reduce *state = coll->state;
    bool is_final = state->grid.host_count == 1;
    int keeper = is_final && coll_kind(coll) == COLLECTIVE_Reduce ? coll_call_of(coll)->root
                                                                  : state->grid.my_nth;
    const char *result = combine_run(coll, 0, 1 << levels_of(coll),
                                     state->members[keeper].buffer + state->segment.offset, 0);
    if (is_final)
        deliver_to_all(coll, result);
}

static void start_kernel(const struct coll *coll, const char *left, const char *right, char *out)
{
    const struct device_reduce *state = coll->state;
    device_kernel_start(&state->kernel, left, right, out, state->segment.bytes);
}

/* Going down the ranks, no output overwrites an input that is yet to be read. */
static void scan_segment(const struct coll *coll)
{
    const struct device_reduce *state = coll->state;
    struct scan_row *rows = state->rows;
    bool is_exclusive = coll_kind(coll) == COLLECTIVE_Exscan;
    for (int rank = 0; rank < coll->size; rank++)
        rows[rank].inclusive = state->members[rank].buffer + state->segment.offset;
    struct scan_table table = {.rows = rows,
                               .count = coll->size,
                               .wants_exclusive = is_exclusive,
                               .first_inclusive = is_exclusive ? coll->size : 0,
                               .slots = work_slot(state, 0),
                               .slot_bytes = state->slot_bytes,
                               .combine = start_kernel};
    scan_table_fill(coll, &table);
    for (int rank = coll->size - 1; rank >= is_exclusive; rank--)
        deliver(state, rank, state->segment,
                is_exclusive ? rows[rank].exclusive : rows[rank].inclusive);
}

static int64_t grain_of(const struct coll *coll)
{
    return SHARE_ELEMENTS * coll->reduction.unit;
}

static int64_t share_bytes_of(const struct coll *coll, int64_t round_bytes)
{
    const struct device_reduce *state = coll->state;
    return round_up(divide_up(round_bytes, state->grid.narrowest), grain_of(coll));
}

/* Its length may be negative. */
static struct coll_segment own_share(const struct coll *coll)
{
    const struct device_reduce *state = coll->state;
    int64_t bytes = share_bytes_of(coll, state->round.bytes), start = state->grid.my_nth * bytes;
    return (struct coll_segment){start, min64(bytes, state->round.bytes - start)};
}

static void barrier(struct coll *coll, coll_step *then)
{
    dissemination_and(coll, level_of_members(coll), ((struct device_reduce *)coll->state)->is_done,
                      then);
}

static bool map_all(const struct coll *coll)
{
    const struct device_reduce *state = coll->state;
    for (struct member *member = state->members; member < state->members + member_count(coll);
         member++)
        if (!(member->buffer = ipc_import(state->kernel.gpu, &member->exports.ipc_handle)))
            return false;
    return true;
}

static void give_memory(struct coll *coll)
{
    struct device_reduce *state = coll->state;
    ipc_give(&state->buffer);
    block_give(state->work);
}

/* Returns false if the vector is at its end. */
static bool pack_next_round(const struct coll *coll)
{
    struct device_reduce *state = coll->state;
    struct span input = own_buffer(coll, INPUT);
    state->round.offset += state->round.bytes;
    state->round.bytes = min64(state->buffer.bytes, input.bytes - state->round.offset);
    struct span part = span_part(input, state->round.offset, state->round.bytes);
    struct span packed = span_of_bytes(state->buffer.memory, part.bytes);
    device_copy(&packed, &part);
    return part.bytes;
}

static void combine(struct coll *coll);

/* In place, this overwrites only input that has been packed. */
static void unpack_round(struct coll *coll)
{
    const struct device_reduce *state = coll->state;
    struct coll_segment wanted =
        wanted_by(coll, coll->rank, (struct coll_segment){.bytes = state->round.bytes});
    if (wanted.bytes > 0) {
        int64_t offset = state->round.offset + wanted.offset - output_of(coll, coll->rank).offset;
        struct span part = span_part(own_buffer(coll, OUTPUT), offset, wanted.bytes);
        struct span packed = span_of_bytes(state->buffer.memory + wanted.offset, wanted.bytes);
        device_copy(&part, &packed);
    }
    if (pack_next_round(coll))
        barrier(coll, combine);
}

static void check_mappings(const struct coll *coll)
{
    if (!map_all(coll)) /* a rank's messages from another context may have unmapped its buffer */
        error_die("cannot map the GPU buffer of another rank a second time");
}

static void deliver_share(struct coll *coll)
{
    struct device_reduce *state = coll->state;
    check_mappings(coll);
    state->segment = own_share(coll);
    gpu_enter(state->kernel.gpu);
    deliver_to_all(coll, state->buffer.memory + state->segment.offset);
    gpu_wait(state->kernel.gpu);
    gpu_leave();
    barrier(coll, unpack_round);
}

static void reduce_among_hosts(struct coll *coll, struct coll_segment share)
{
    const struct device_reduce *state = coll->state;
    int root_host = coll_kind(coll) == COLLECTIVE_Reduce
                        ? grid_host_of(&state->grid, coll_call_of(coll)->root)
                        : NOBODY;
    struct span data = {state->buffer.memory + share.offset, device_type_of(datatype_byte), 0,
                        share.bytes};
    pipelined_reduce_in_lane(coll, root_host, data, deliver_share);
}

static void combine(struct coll *coll)
{
    struct device_reduce *state = coll->state;
    if (!*state->is_done)
        return;
    check_mappings(coll);
    struct coll_segment share = own_share(coll);
    int64_t end = share.offset + share.bytes;
    gpu_enter(state->kernel.gpu);
    for (int64_t at = share.offset; at < end; at += state->slot_bytes) {
        state->segment.offset = at;
        state->segment.bytes = min64(state->slot_bytes, end - at);
        if (scans(coll))
            scan_segment(coll);
        else
            reduce_segment(coll);
    }
    gpu_wait(state->kernel.gpu);
    gpu_leave();
    if (state->grid.host_count > 1 && share.bytes > 0)
        reduce_among_hosts(coll, share);
    else
        barrier(coll, unpack_round);
}

static void read_exports(struct coll *coll)
{
    const struct device_reduce *state = coll->state;
    const struct member *members = state->members;
    bool is_ready = true;
    for (int i = 0; i < member_count(coll); i++)
        is_ready &=
            members[i].exports.is_ready && members[i].exports.shape == members->exports.shape;
    *state->is_done = is_ready && !coll->request.error && map_all(coll);
    dissemination_and(coll, level_of_ranks(0, coll->size, coll->rank), state->is_done, combine);
}

static bool take_memory(const struct coll *coll)
{
    struct device_reduce *state = coll->state;
    int64_t longest = IPC_LONGEST_BYTES - IPC_LONGEST_BYTES % grain_of(coll);
    state->buffer =
        ipc_take(state->kernel.gpu, min64(own_buffer(coll, INPUT).bytes, longest), true);
    state->slot_bytes = share_bytes_of(coll, state->buffer.bytes);
    int slots = scans(coll) ? 2 * coll->size : member_count(coll) > 2 ? 2 * levels_of(coll) : 0;
    if (!slots || !state->buffer.chunk)
        return state->buffer.chunk;
    state->slot_bytes =
        round_up(min64(state->slot_bytes, divide_up(WORK_BYTES, slots)), grain_of(coll));
    state->work = block_take(state->kernel.gpu, slots * state->slot_bytes);
    return state->work;
}

void device_reduce(struct coll *coll, bool *is_done, coll_step *then)
{
    struct device_reduce *state = COLL_ENTER(coll, struct device_reduce, then);
    *state = (struct device_reduce){is_done, .grid = grid_new(coll->request.comm->group, 0, false)};
    struct level members = level_of_members(coll);
    int64_t bytes = members.count * (int64_t)sizeof(struct member);
    state->members = memset(scratch_take(&coll->scratch, bytes), 0, bytes);
    coll->clean_up = give_memory;
    state->rows = (struct scan_row *)scratch_take(&coll->scratch,
                                                  members.count * (int64_t)sizeof *state->rows);
    struct exports *exports = &state->members[members.me].exports;
    struct gpu *gpu = device_reduce_gpu(coll);
    gpu_enter(gpu);
    state->kernel = device_kernel_find(gpu, &coll->reduction);
    gpu_leave();
    exports->is_ready = state->kernel.function && take_memory(coll) && pack_next_round(coll);
    if (exports->is_ready)
        exports->ipc_handle = ipc_export(&state->buffer);
    exports->shape = coll->reduction.unit;
    for (int rank = 0; rank < members.count; rank++)
        exports->shape =
            exports->shape * 0x9e3779b97f4a7c15U + blocks_bytes_of(&coll_call_of(coll)->send, rank);
    for (int i = level_next(&members, members.me); i != members.me; i = level_next(&members, i)) {
        int rank = level_member(&members, i);
        coll_send(coll, rank, span_of_bytes(exports, sizeof *exports));
        coll_receive(coll, rank, span_of_bytes(&state->members[i].exports, sizeof *exports));
    }
    coll->next = read_exports;
}
