/* Allocating payloads and taking their chunks back. */
#include "transport/shm/pool.h"
#include "base/integers.h"
#include "base/memory.h"
#include "transport/shm/handoff.h"
#include <assert.h>

/* Longer copies overwrite whole lines without fetching them. */
enum { PREFETCH_LIMIT = 2048 };

/* A reader's processor fetches the lines after a payload too. That helps in a burst, but otherwise
 * takes away the lines that we have just fetched for the next one. */
enum { LONE_GAP = 1024 };

/* Each of many peers may ask for a chunk in every pass, and a search visits them all. So after one
 * that finds nothing, an ask goes without a search for every so many peers that it visited. */
enum { VISITS_PER_ASK = 8 };

/* Ranks that share a core share its caches, and each fills its pool before the next one reads. So
 * they use only what two eager messages may span. But every peer gets a few chunks, or one that
 * computes would slow all the others. */
enum { OVERSUBSCRIBED_CHUNKS = 2 * (LONGEST_EAGER_BYTES / CHUNK_BYTES + 1), FEW_HOLDS = 4 };

static struct {
    char *memory;
    int current;         /* the chunk being filled; it has one hold of its own */
    int64_t filled;      /* bytes of it */
    uint64_t generation; /* counts the chunks that have been current */
    struct chunk {
        int holds;
        uint64_t generation; /* when it was last current */
    } * chunks;
    /* Chunks are reused before untouched ones, so memory follows the bytes in flight. */
    int *free, free_count;
    int touched;
    struct link holders; /* the peers that hold any */
    int searches_to_skip;
    uint32_t borrowed; /* the handoff buffer of the latest payload, if that is a loan */
} pool = {.holders = LIST_INITIALIZER(pool.holders), .generation = 1, .touched = 1};

void pool_start(void)
{
    pool.memory = segment_pool(this_host.rank);
    pool.chunks = memory_array(segment.pool_chunks, sizeof *pool.chunks);
    pool.free = memory_array(segment.pool_chunks, sizeof *pool.free);
    pool.chunks[pool.current] = (struct chunk){1, pool.generation};
    handoffs_start();
}

static void drop_hold(int chunk)
{
    if (--pool.chunks[chunk].holds == 0)
        pool.free[pool.free_count++] = chunk;
}

/* A free chunk still has its payloads, and a reader that lags may yet be given one. */
static void add_hold(int chunk)
{
    if (pool.chunks[chunk].holds++)
        return;
    int place = --pool.free_count;
    while (pool.free[place] != chunk)
        place--;
    pool.free[place] = pool.free[pool.free_count];
}

static void reclaim_from(struct local_peer *peer)
{
    for (; peer->hold_count; peer->first_hold++) {
        const struct hold *hold = &peer->holds[peer->first_hold % HOLDS_PER_PEER];
        /* Acquire: the reader's loads from the payload come before we write it again. A hold is
         * never more than a queue ahead, however long ago it was made. */
        unsigned consumed = atomic_load_explicit(hold->consumed, memory_order_acquire);
        if (hold->until - consumed - 1 < MOST_INBOX_FRAMES && !peer->has_died)
            return;
        drop_hold(hold->chunk);
        if (!--peer->hold_count)
            list_remove(&peer->holding);
    }
}

void pool_lose_reader(struct channel *channel)
{
    reclaim_from(channel->state);
}

/* Returns how many peers it has visited. */
static int reclaim_from_all(void)
{
    int visits = 0;
    LIST_FOR_EACH(link, &pool.holders) {
        reclaim_from(CONTAINER_OF(link, struct local_peer, holding));
        visits++;
    }
    return visits;
}

/* For a peer that has been refused. */
static void reclaim_for(struct local_peer *peer)
{
    if (pool.searches_to_skip) {
        pool.searches_to_skip--;
        reclaim_from(peer);
        return;
    }
    int free_before = pool.free_count, visits = reclaim_from_all();
    pool.searches_to_skip = pool.free_count == free_before ? visits / VISITS_PER_ASK : 0;
}

static char *next_payload(void)
{
    return pool.memory + pool.current * segment.chunk_stride + pool.filled;
}

static struct hold *newest_hold_on(struct local_peer *peer, int chunk)
{
    struct hold *newest = &peer->holds[(peer->first_hold + peer->hold_count - 1) % HOLDS_PER_PEER];
    return peer->hold_count && newest->chunk == chunk ? newest : NULL;
}

static bool has_spare_chunk(void)
{
    return pool.free_count || pool.touched < segment.pool_chunks;
}

/* The last chunks are for peers that hold nothing, so that a few slow ones cannot take them all. */
static bool may_add_hold(const struct local_peer *peer, bool needs_chunk)
{
    if (!peer->hold_count)
        return !needs_chunk || has_spare_chunk();
    /* A reader that lags must not miss a chunk that it could share. */
    bool is_frugal = this_host.is_oversubscribed && needs_chunk && peer->hold_count >= FEW_HOLDS;
    int most = is_frugal ? OVERSUBSCRIBED_CHUNKS : SHARED_CHUNKS;
    return peer->hold_count < HOLDS_PER_PEER && pool.touched - pool.free_count < most;
}

static bool make_room_for_hold(struct local_peer *peer, bool needs_chunk)
{
    if (LIKELY(may_add_hold(peer, needs_chunk)))
        return true;
    reclaim_for(peer);
    return may_add_hold(peer, needs_chunk);
}

static void start_chunk(void)
{
    if (!pool.free_count)
        reclaim_from_all();
    assert(has_spare_chunk());
    int full = pool.current;
    pool.current = pool.free_count ? pool.free[--pool.free_count] : pool.touched++;
    pool.chunks[pool.current] = (struct chunk){1, ++pool.generation};
    pool.filled = 0;
    drop_hold(full);
}

static bool use_handoff(struct payload *payload, uint32_t buffer)
{
    payload->token = buffer;
    payload->data = handoff_data(buffer);
    payload->generation = 0;
    return buffer;
}

bool pool_allocate(struct channel *channel, struct payload *payload)
{
    struct local_peer *peer = channel->state;
    int64_t bytes = payload->bytes;
    /* Only a busy peer is worth the pages of a handoff buffer. */
    bool suits_handoff = !payload->is_for_many && channel->writer.on_ring;
    uint32_t handoff = suits_handoff ? handoff_next(peer->rank, payload->source, bytes) : 0;
    if (handoff)
        return use_handoff(payload, handoff);
    bool fits = pool.filled + bytes <= CHUNK_BYTES;
    if (!(fits && newest_hold_on(peer, pool.current)) && !make_room_for_hold(peer, !fits)) {
        /* A peer that holds a chunk will wake us by giving that back. */
        pool.borrowed = peer->hold_count ? 0 : handoff_borrow(peer->rank);
        return use_handoff(payload, pool.borrowed);
    }
    if (!fits)
        start_chunk();
    payload->token = 0;
    payload->data = next_payload();
    payload->chunk = pool.current;
    payload->generation = pool.generation;
    pool.filled +=
        round_up(bytes, CACHE_PAIR) + (payload->is_lone && bytes <= PREFETCH_LIMIT ? LONE_GAP : 0);
    return true;
}

void pool_abandon_payload(void)
{
    if (pool.borrowed)
        handoff_send_home(pool.borrowed);
    pool.borrowed = 0;
}

bool pool_can_share(struct channel *channel, const struct payload *payload)
{
    return payload->generation == pool.chunks[payload->chunk].generation &&
           (newest_hold_on(channel->state, payload->chunk) ||
            make_room_for_hold(channel->state, false));
}

/* The next payload is likely to be as long as this one. Taking its lines back from their last
 * reader now keeps that off the next message's path. */
static void prefetch_like(const struct payload *payload)
{
    const char *next = next_payload();
    int64_t bytes = round_up(payload->bytes, CACHE_PAIR);
    if (bytes <= PREFETCH_LIMIT && pool.filled + bytes <= CHUNK_BYTES)
        for (int64_t at = 0; at < bytes; at += CACHE_LINE)
            cpu_prefetch_for_write(next + at);
}

void pool_publish(struct channel *channel, void *body, unsigned kind, const struct payload *payload)
{
    struct queue_writer *writer = &channel->writer;
    if (!payload || payload->token) {
        if (payload && payload->token & LOAN_MARK)
            pool.borrowed = 0;
        else if (payload)
            handoff_pass();
        queue_publish(writer, frame_of_body(body), kind, payload ? payload->token : NO_PAYLOAD);
        return;
    }
    queue_publish(writer, frame_of_body(body), kind, payload->data - pool.memory);
    struct local_peer *peer = channel->state;
    struct hold *hold = newest_hold_on(peer, payload->chunk);
    if (!hold) {
        if (!peer->hold_count)
            list_append(&pool.holders, &peer->holding);
        hold = &peer->holds[(peer->first_hold + peer->hold_count++) % HOLDS_PER_PEER];
        add_hold(payload->chunk);
    }
    /* Frames are read in order across a move between queues, so the newest one speaks for all. */
    *hold = (struct hold){&writer->queue->consumed, writer->position, payload->chunk};
    prefetch_like(payload);
}
