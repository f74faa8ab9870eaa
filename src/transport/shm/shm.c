/* The transport between the ranks of one host. */
#include "base/integers.h"
#include "base/memory.h"
#include "bootstrap/placement.h"
#include "transport/rings.h"
#include "transport/shm/pool.h"
#include "transport/shm/readers.h"
#include "transport/shm/room.h"

extern const struct pull_operations claim_operations;

/* Fragments let the receiver copy out while the sender still copies in, but each costs it the wait
 * for a first cache line. So they are as few as can be, and of one length. */
static int64_t best_fragment(int64_t message_bytes)
{
    if (message_bytes <= CHUNK_BYTES)
        return CHUNK_BYTES;
    return round_up(divide_up(message_bytes, divide_up(message_bytes, CHUNK_BYTES)), CACHE_PAIR);
}

static struct transport_traits traits = {.largest_fragment = CHUNK_BYTES,
                                         .rts_payload_limit = CHUNK_BYTES,
                                         .best_fragment = best_fragment,
                                         .fan_in = USUAL_RINGS,
                                         .latency = 200,
                                         .message_cost = 40,
                                         .byte_cost = 0.04};

static void start(bool is_for_session)
{
    segment_attach();
    host_meet(is_for_session);
    readers_start();
    pool_start();
    /* While a sender waits for a CTS, the turns of the others on its core push its data out of the
     * cache. */
    traits.eager_limit = this_host.is_oversubscribed ? LONGEST_EAGER_BYTES : EAGER_BYTES;
    /* Under oversubscription, data has often left its writer's cache by the time that it is read.
     */
    if (this_host.size > 1)
        cpu_least_fetched = this_host.is_oversubscribed ? CPU_LEAST_TIMED : CPU_FETCH_AHEAD / 2;
}

static bool reaches(int peer)
{
    return placement_local_rank_of(peer) >= 0;
}

static void connect_channel(struct channel *channel)
{
    struct local_peer *peer = channel->state = memory_array(1, sizeof *peer);
    peer->rank = placement_local_rank_of(channel->peer);
    struct mailbox *mailbox = segment_mailbox(peer->rank);
    channel->writer = writer_on_inbox(mailbox);
    channel->is_congested = &mailbox->is_congested;
    readers_link(channel, peer->rank);
}

static bool allocate(struct channel *channel, struct payload *payload)
{
    return (!payload->starts_many || writer_may_start_many(channel)) &&
           pool_allocate(channel, payload);
}

static void *reserve(struct channel *channel)
{
    void *body = writer_reserve(channel);
    if (!body)
        pool_abandon_payload();
    return body;
}

static void want_room(struct channel *channel)
{
    room_want(channel->writer.mailbox);
}

static unsigned traffic_from(int rank)
{
    return readers.traffic[placement_local_rank_of(rank)];
}

const struct transport shm_transport = {
    .traits = &traits,
    .reaches = reaches,
    .connect = connect_channel,
    .has_room = writer_has_room,
    .allocate = allocate,
    .reserve = reserve,
    .publish = pool_publish,
    .start = start,
    .can_share = pool_can_share,
    .want_room = want_room,
    .traffic_from = traffic_from,
    .has_drained = readers_have_drained,
    .lose = pool_lose_reader,
    .pull = &claim_operations,
};
