/* Allocating payloads and taking their chunks back. */
#include "transport/pool.h"
#include "base/integers.h"
#include "base/memory.h"
#include "transport/remote.h"
#include "transport/stream.h"

/* Longer copies overwrite whole lines without fetching them. */
enum { PREFETCH_LIMIT = 2048 };

/* A reader's processor fetches the lines after a payload too. That helps in a burst, but otherwise
 * takes away the lines that we have just fetched for the next one. */
enum { LONE_GAP = 1024 };

static struct {
    char *memory;
    int current;     /* the chunk being filled; it has one hold of its own */
    int64_t filled;  /* bytes of it */
    uint64_t serial; /* counts the chunks that have been current */
    int *holds;      /* for each chunk */
    /* Chunks are reused before untouched ones, so memory follows the bytes in flight. */
    int *free, free_count;
    int touched;
    struct link holders; /* the channels that hold any */
} pool = {.holders = LIST_INITIALIZER(pool.holders), .serial = 1, .touched = 1};

void pool_start(void)
{
    pool.memory = segment_home(segment.rank)->pool;
    pool.holds = memory_array(segment.pool_chunks, sizeof *pool.holds);
    pool.free = memory_array(segment.pool_chunks, sizeof *pool.free);
    pool.holds[pool.current] = 1;
    batons_start();
}

static void drop_hold(int chunk)
{
    if (--pool.holds[chunk] == 0)
        pool.free[pool.free_count++] = chunk;
}

static void reclaim(void)
{
    LIST_FOR_EACH(link, &pool.holders) {
        struct channel *channel = CONTAINER_OF(link, struct channel, holding);
        for (; channel->hold_count; channel->hold_count--, channel->first_hold++) {
            const struct hold *hold = &channel->holds[channel->first_hold % CHANNEL_HOLDS];
            /* Acquire: the reader's loads from the payload come before we write it again. A hold
             * is never more than a queue ahead, however long ago it was made. */
            unsigned consumed = atomic_load_explicit(hold->consumed, memory_order_acquire);
            if (hold->until - consumed - 1 < QUEUE_FRAMES)
                break;
            drop_hold(hold->chunk);
        }
        if (!channel->hold_count)
            list_remove(link);
    }
}

static struct hold *hold_on_current(struct channel *channel)
{
    struct hold *newest =
        &channel->holds[(channel->first_hold + channel->hold_count - 1) % CHANNEL_HOLDS];
    return channel->hold_count && newest->chunk == pool.current ? newest : NULL;
}

/* A channel that holds nothing always may, so peers that are not reading cannot starve the others.
 */
static bool may_add_hold(const struct channel *channel)
{
    return !channel->hold_count || (channel->hold_count < CHANNEL_HOLDS &&
                                    pool.touched - pool.free_count < POOL_SHARED_CHUNKS);
}

static bool make_room_for_hold(struct channel *channel)
{
    if (LIKELY(may_add_hold(channel)))
        return true;
    reclaim();
    return may_add_hold(channel);
}

static void start_chunk(void)
{
    if (!pool.free_count)
        reclaim();
    int full = pool.current;
    pool.current = pool.free_count ? pool.free[--pool.free_count] : pool.touched++;
    pool.holds[pool.current] = 1;
    pool.filled = 0;
    pool.serial++;
    drop_hold(full);
}

bool pool_allocate(struct channel *channel, int64_t bytes, struct payload *payload)
{
    if (UNLIKELY(!channel_is_local(channel))) {
        *payload =
            (struct payload){.data = channel->remote ? remote_allocate(channel->remote, bytes)
                                                     : stream_allocate(bytes)};
        return true;
    }
    payload->baton =
        payload->is_for_many ? 0 : baton_next(channel->local_rank, payload->source, bytes);
    if (payload->baton) {
        payload->data = baton_data(payload->baton);
        payload->chunk_serial = 0;
        return true;
    }
    bool fits = pool.filled + bytes <= CHUNK_BYTES;
    if (!(fits && hold_on_current(channel)) && !make_room_for_hold(channel))
        return false;
    if (!fits)
        start_chunk();
    payload->data = pool.memory + (int64_t)pool.current * CHUNK_BYTES + pool.filled;
    payload->chunk_serial = pool.serial;
    payload->bytes = round_up(bytes, CACHE_PAIR);
    pool.filled += payload->bytes + (payload->is_lone && bytes <= PREFETCH_LIMIT ? LONE_GAP : 0);
    return true;
}

bool pool_can_share(struct channel *channel, const struct payload *payload)
{
    return payload->chunk_serial == pool.serial && channel_is_local(channel) &&
           (hold_on_current(channel) || make_room_for_hold(channel));
}

/* The next payload is likely to be as long as this one. Taking its lines back from their last
 * reader now keeps that off the next message's path. */
static void prefetch_like(const struct payload *payload)
{
    const char *next = pool.memory + (int64_t)pool.current * CHUNK_BYTES + pool.filled;
    int64_t bytes = payload->bytes;
    if (bytes <= PREFETCH_LIMIT && pool.filled + bytes <= CHUNK_BYTES)
        for (int64_t at = 0; at < bytes; at += CACHE_LINE)
            cpu_prefetch_for_write(next + at);
}

void pool_publish(struct channel *channel, struct frame *frame, uint8_t kind,
                  const struct payload *payload)
{
    if (payload->baton) {
        baton_pass();
        channel_publish(channel, frame, kind, payload->baton);
        return;
    }
    channel_publish(channel, frame, kind, payload->data - pool.memory);
    if (UNLIKELY(!channel_is_local(channel)))
        return;
    struct hold *hold = hold_on_current(channel);
    if (!hold) {
        if (!channel->hold_count)
            list_append(&pool.holders, &channel->holding);
        hold = &channel->holds[(channel->first_hold + channel->hold_count++) % CHANNEL_HOLDS];
        pool.holds[pool.current]++;
    }
    /* Frames are read in order across a move to a ring, so the newest one speaks for all. */
    *hold = (struct hold){&channel->queue->consumed, channel->position, pool.current};
    prefetch_like(payload);
}
