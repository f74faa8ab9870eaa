/* Relays: device types that serve one message each, and stage its data. A send or receive releases
 * its type before it completes, which is when a relay finishes its work. */
#include "p2p/device.h"
#include "base/integers.h"
#include "base/memory.h"
#include "datatype/device.h"
#include "gpu/block.h"

/* Between ranks that share a GPU, a copy on it waits for a switch of contexts. Up to this length
 * the way through the host is faster. */
enum { SHARED_GPU_STAGING_BYTES = 768 * 1024 };

/* A stage has just been filled by the GPU, and is in no cache. So both ranks copy slowly, and gain
 * more than usual from copying at the same time. */
enum { EAGER_FRAGMENT_BYTES = 8 * 1024 };

/* Long enough to hide a wait for the GPU on each side, and short enough that both soon work. */
enum { PIECE_BYTES = IPC_LONGEST_BYTES / 2 };

struct relay {
    struct device_type device_type;
    struct span data; /* the message; holds a reference to its type */
    struct gpu *gpu;
    struct block *stage; /* NULL unless it has bytes `from` to `to` of the message */
    int64_t from, to;
    struct block *busy; /* the stage before or after it, which the GPU is copying; or NULL */
    bool is_unwritten;  /* they have yet to go to the GPU */
    struct ipc_buffer offered, next; /* two pieces of a send */
};

/* Returns the stage that the GPU was copying, or NULL. */
static struct block *finish_copy(struct relay *relay)
{
    struct block *stage = relay->busy;
    if (stage)
        gpu_wait(relay->gpu);
    relay->busy = NULL;
    return stage;
}

/* The GPU copies one stage while frames fill or empty the other. */
static void start_copy(struct relay *relay, enum direction direction, struct block *stage,
                       int64_t from, int64_t to)
{
    block_give(finish_copy(relay));
    struct span part = span_part(relay->data, from, to - from);
    device_start_move(relay->gpu, direction, &part, stage->memory);
    relay->busy = stage;
}

static void close_stage(struct relay *relay)
{
    if (relay->stage && relay->is_unwritten)
        start_copy(relay, UNPACKING, relay->stage, relay->from, relay->to);
    else
        block_give(relay->stage);
    relay->stage = NULL;
}

static int64_t end_of_stage(const struct relay *relay, int64_t from)
{
    return min64(from + STAGE_BYTES, relay->data.bytes);
}

static void start_reading(struct relay *relay, int64_t from)
{
    start_copy(relay, PACKING, block_take_pinned(relay->gpu, STAGE_BYTES), from,
               end_of_stage(relay, from));
}

static void open_stage(struct relay *relay, enum direction direction, int64_t offset)
{
    close_stage(relay);
    if (direction == UNPACKING) {
        relay->stage = block_take_pinned(relay->gpu, STAGE_BYTES);
        relay->from = relay->to = offset;
        relay->is_unwritten = true;
        return;
    }
    if (!relay->busy || offset != relay->to)
        start_reading(relay, offset);
    relay->stage = finish_copy(relay);
    relay->from = offset;
    relay->to = end_of_stage(relay, offset);
    if (relay->to < relay->data.bytes)
        start_reading(relay, relay->to);
}

/* These two move some of the bytes, and return how many. */

static int64_t read_some(struct relay *relay, int64_t offset, int64_t bytes, char *packed)
{
    if (!relay->stage || offset < relay->from || offset >= relay->to)
        open_stage(relay, PACKING, offset);
    bytes = min64(bytes, relay->to - offset);
    memcpy(packed, relay->stage->memory + (offset - relay->from), bytes);
    return bytes;
}

static int64_t write_some(struct relay *relay, int64_t offset, int64_t bytes, const char *packed)
{
    if (!relay->stage || offset != relay->to || offset == relay->from + STAGE_BYTES)
        open_stage(relay, UNPACKING, offset);
    bytes = min64(bytes, relay->from + STAGE_BYTES - offset);
    memcpy(relay->stage->memory + (offset - relay->from), packed, bytes);
    relay->to += bytes;
    return bytes;
}

static void move(struct device_type *device_type, enum direction direction, const struct span *part,
                 char *packed)
{
    struct relay *relay = (struct relay *)device_type;
    int64_t offset = part->offset - relay->data.offset;
    for (int64_t done = 0; done < part->bytes;)
        done += direction == PACKING
                    ? read_some(relay, offset + done, part->bytes - done, packed + done)
                    : write_some(relay, offset + done, part->bytes - done, packed + done);
}

static void destroy(struct object *object)
{
    struct relay *relay = (struct relay *)object;
    close_stage(relay);
    block_give(finish_copy(relay));
    ipc_give(&relay->offered);
    ipc_give(&relay->next);
    object_release(&relay->data.type->object);
    object_release(&relay->device_type.original->object);
    free(relay);
}

/* Takes over the span's reference to its type, and stands in for that. */
static struct relay *relay_new(struct span *data, struct gpu *gpu)
{
    struct relay *relay = memory_allocate(sizeof *relay);
    *relay = (struct relay){.data = *data, .gpu = gpu};
    device_type_init(&relay->device_type, data->type, destroy);
    relay->device_type.move = move;
    gpu_follow_caller(gpu);
    data->type = &relay->device_type.type;
    return relay;
}

static struct relay *relay_of(const struct span *data)
{
    return (struct relay *)data->type;
}

static bool is_faster_in_frames(const struct span *data)
{
    return data->bytes <= SHARED_GPU_STAGING_BYTES && device_is_contiguous(data);
}

bool device_prepare_send(struct span *data, bool is_local, int64_t *fragment_bytes)
{
    struct gpu *gpu = device_gpu_of(data);
    if (!gpu)
        return false;
    relay_new(data, gpu);
    if (is_local && data->bytes <= EAGER_BYTES)
        *fragment_bytes = min64(*fragment_bytes, EAGER_FRAGMENT_BYTES);
    return true;
}

struct ipc_wish device_prepare_receive(struct span *data, int64_t length, bool is_local)
{
    struct span filled = span_part(*data, 0, min64(length, data->bytes));
    struct gpu *gpu = device_gpu_of(&filled);
    if (!gpu)
        return (struct ipc_wish){0};
    relay_new(data, gpu);
    return (struct ipc_wish){is_local && length > EAGER_BYTES, is_faster_in_frames(&filled),
                             gpu->uuid_hash};
}

/* An adapter knows nothing of streams, but a copy of one byte takes its turn after them. */
static void await_default_streams(struct relay *relay)
{
    start_copy(relay, PACKING, block_take_pinned(relay->gpu, STAGE_BYTES), 0, 1);
    block_give(finish_copy(relay));
}

struct bulk_memory device_bulk_memory(const struct span *data, int64_t offset, int64_t end)
{
    struct allocation allocation;
    if (((const struct device_type *)data->type)->move != move || !device_is_contiguous(data) ||
        !driver_locate(span_address(data), &allocation) || allocation.is_managed)
        return (struct bulk_memory){0};
    await_default_streams(relay_of(data));
    return (struct bulk_memory){span_address(data) + offset, end - offset, true, allocation.device};
}

bool device_grants(const struct span *data, const struct ipc_wish *wish)
{
    return wish->is_made && !(wish->prefers_frames && is_faster_in_frames(data) &&
                              wish->uuid_hash == relay_of(data)->gpu->uuid_hash);
}

bool device_pack_piece(const struct span *data, int64_t offset, bool may_grow)
{
    struct relay *relay = relay_of(data);
    if (relay->next.chunk)
        return true;
    struct span piece = span_part(relay->data, offset, min64(PIECE_BYTES, data->bytes - offset));
    relay->next = ipc_take(relay->gpu, piece.bytes, may_grow);
    if (relay->next.chunk)
        device_move(relay->gpu, PACKING, &piece, relay->next.memory);
    return relay->next.chunk;
}

struct ipc_handle device_offer_piece(const struct span *data)
{
    struct relay *relay = relay_of(data);
    relay->offered = relay->next;
    relay->next = (struct ipc_buffer){0};
    return ipc_export(&relay->offered);
}

int64_t device_end_offer(const struct span *data)
{
    int64_t bytes = relay_of(data)->offered.bytes;
    ipc_give(&relay_of(data)->offered);
    return bytes;
}

bool device_take_piece(const struct span *data, int64_t offset, const struct ipc_handle *handle)
{
    const struct relay *relay = relay_of(data);
    char *packed = ipc_import(relay->gpu, handle);
    if (packed && offset < data->bytes) {
        struct span piece =
            span_part(relay->data, offset, min64(handle->bytes, data->bytes - offset));
        device_move(relay->gpu, UNPACKING, &piece, packed);
    }
    return packed;
}
