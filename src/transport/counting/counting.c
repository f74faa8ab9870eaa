/* A transport that carries nothing, and counts. It reaches all the other ranks of a pretended job,
 * so that one process can run a real rank's share of a collective at any scale.
 *
 * When the process exits it prints what the rank has exchanged with its own host and with the
 * others. A round is a stretch of work that ends in a wait for some peer's message. */
#include "base/integers.h"
#include "base/memory.h"
#include "bootstrap/job.h"
#include "bootstrap/placement.h"
#include "transport/record.h"
#include <inttypes.h>
#include <stdio.h>

extern const struct transport counting_transport;

/* The state of a channel is the tally of its side. */
static struct tally {
    const char *side;
    int64_t peers, rounds, frames_sent, bytes_sent, messages_received, bytes_received;
    bool has_waited; /* in this round */
} tallies[] = {{.side = "host"}, {.side = "network"}};

static void print_tallies(void)
{
    for (const struct tally *tally = tallies; tally < tallies + ARRAY_LENGTH(tallies); tally++)
        fprintf(stderr,
                "tutti: counted %s: peers=%" PRId64 " rounds=%" PRId64 " frames_sent=%" PRId64
                " bytes_sent=%" PRId64 " messages_received=%" PRId64 " bytes_received=%" PRId64
                "\n",
                tally->side, tally->peers, tally->rounds, tally->frames_sent, tally->bytes_sent,
                tally->messages_received, tally->bytes_received);
}

static bool reaches(int peer)
{
    return job.is_pretended && peer != job.rank && peer < job.size;
}

static void connect_channel(struct channel *channel)
{
    if (!tallies[0].peers && !tallies[1].peers) {
        atexit(print_tallies);
        transport_set_polled(&counting_transport, true);
    }
    bool is_remote = placement_local_rank_of(channel->peer) < 0;
    tallies[is_remote].peers++;
    channel->state = &tallies[is_remote];
    channel->traits = is_remote ? network_traits : host_traits;
}

static bool has_room(struct channel *channel, enum room room)
{
    (void)channel, (void)room;
    return true;
}

static bool allocate(struct channel *channel, struct payload *payload)
{
    static char *sink;
    (void)channel;
    if (!sink)
        sink =
            memory_allocate(max64(host_traits->largest_fragment, network_traits->largest_fragment));
    payload->data = sink;
    return true;
}

static void *reserve(struct channel *channel)
{
    (void)channel;
    return record_draft_body();
}

/* The data of a tiny message is in its frame, and so not among the bytes sent. */
static void publish(struct channel *channel, void *body, unsigned kind,
                    const struct payload *payload)
{
    struct tally *tally = channel->state;
    (void)body;
    if (!frame_kind_is_traffic(kind))
        return;
    tally->frames_sent++;
    tally->bytes_sent += payload ? payload->bytes : 0;
}

static void pretend_arrival(struct channel *channel, int64_t bytes)
{
    struct tally *tally = channel->state;
    tally->rounds += !tally->has_waited;
    tally->has_waited = true;
    tally->messages_received++;
    tally->bytes_received += bytes;
}

/* All that is awaited arrives between two polls. */
static bool end_round(void)
{
    tallies[0].has_waited = tallies[1].has_waited = false;
    return false;
}

static bool receive_nothing(struct arrival *arrival)
{
    (void)arrival;
    return false;
}

const struct transport counting_transport = {
    .traits = &record_traits,
    .reaches = reaches,
    .connect = connect_channel,
    .has_room = has_room,
    .allocate = allocate,
    .reserve = reserve,
    .publish = publish,
    .poll = end_round,
    .receive = receive_nothing,
    .pretend_arrival = pretend_arrival,
};
