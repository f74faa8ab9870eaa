/* Gathering frames into packets, and posting those.
 *
 * Over TCP a packet costs microseconds and a frame next to nothing. A lone frame, and the first few
 * of a burst, leave at once. The rest of a burst are held back to share a packet, until it is full,
 * this rank polls, or the provider thread comes by.
 *
 * Packets for a new peer wait here until the launcher has sent its address. The rank does not, so
 * its look-ups overlap. */
#include "transport/ofi/outgoing.h"
#include "base/memory.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "host/header.h"
#include "transport/ofi/address_exchange.h"
#include "transport/ofi/peer_error.h"
#include "transport/ofi/provider_thread.h"
#include <string.h>

enum {
    PACKETS_PER_REMOTE = 16,
    PACKETS_IN_ALL = 128, /* past which a remote may have only one */
    BURST_GAP = 4 * MICROSECOND,
    UNHELD_FRAMES = 2,
    HELD_BYTES = 32 * 1024,
    SILENCE_SECONDS = 30,
    MOST_LOST_TRIALS = 4
};

_Static_assert(sizeof(struct packet_header) + 2 * sizeof(struct record) + PROVIDER_ADDRESS_BYTES +
                       FRAME_BODY_BYTES + RECORD_ALIGNMENT + RECORD_PAYLOAD_BYTES <=
                   LARGE_PACKET_BYTES,
               "a first packet holds an address and the longest frame");

static struct remote_peer **remotes; /* by job rank */
static struct link backlog = LIST_INITIALIZER(backlog);
static struct link refused = LIST_INITIALIZER(refused); /* transfers that are not packets */
static atomic_int unfinished;

/* A burst is a run of frames, to any peers, with neither a pause nor a poll between them. */
static unsigned burst;
static int64_t last_published;

static struct packet *drafted; /* has the next frame's payload already, and must not leave yet */

void outgoing_start(void)
{
    remotes = memory_array(job.size, sizeof(struct remote_peer *));
}

unsigned remote_peer_traffic(int rank)
{
    return remotes[rank] ? remotes[rank]->traffic : 0;
}

struct remote_peer *remote_peer_of(int rank)
{
    if (!remotes[rank]) {
        remotes[rank] = memory_array(1, sizeof(struct remote_peer));
        remotes[rank]->rank = rank;
        remotes[rank]->pacing =
            (struct pacing){.link = &this_host.header->link, .host = placement_host_of(rank)};
        list_init(&remotes[rank]->unposted);
        list_init(&remotes[rank]->in_backlog);
    }
    return remotes[rank];
}

static void set_address(struct remote_peer *remote, const unsigned char *address)
{
    if (!remote->has_address)
        remote->destination = address_exchange_add(address, remote->rank);
    remote->has_address = true;
}

int64_t remote_peer_read_introduction(struct remote_peer *remote, struct record *first)
{
    unsigned char address[PROVIDER_ADDRESS_BYTES] = {0};
    memcpy(address, record_payload(first), min64(first->payload_bytes, sizeof address));
    set_address(remote, address);
    remote->needs_no_look_up = remote->has_written = true;
    return record_bytes(first->payload_bytes, first->body_bytes);
}

static void join_backlog(struct remote_peer *remote)
{
    if (list_is_empty(&remote->in_backlog))
        list_append(&backlog, &remote->in_backlog);
}

static void put_back(struct packet *packet)
{
    list_append(packet->remote->unposted.next, &packet->transfer.link);
    join_backlog(packet->remote);
    packet->remote->is_on_trial = false;
}

static void finish_packet(struct transfer *transfer, const char *failure)
{
    struct packet *packet = (struct packet *)transfer;
    struct remote_peer *remote = packet->remote;
    if (failure && !remote->has_died) {
        if (transfer->awaits_delivery && remote->lost_trials++ < MOST_LOST_TRIALS) {
            remote->has_answered = false;
            put_back(packet);
            return;
        }
        peer_error_note(remote->rank, failure);
    }
    remote->is_on_trial = false;
    remote->unfinished--;
    unfinished -= !remote->has_died;
    packet_free(packet);
}

void outgoing_give_up(struct remote_peer *remote)
{
    remote->has_died = true;
    unfinished -= remote->unfinished;
    list_detach(&remote->in_backlog);
    LIST_FOR_EACH(link, &remote->unposted) {
        list_remove(link);
        finish_packet(&packet_of(link)->transfer, NULL);
    }
}

/* The peer may only be stopped in a debugger, so the job goes on. */
static void watch_first_contact(struct remote_peer *remote)
{
    int64_t now = linux_now();
    if (!remote->first_tried)
        remote->first_tried = now;
    if (now - remote->first_tried > (int64_t)SILENCE_SECONDS * SECOND) {
        remote->has_answered = true;
        peer_error_suspect(remote->rank, SILENCE_SECONDS);
    }
}

static bool post_to(struct remote_peer *remote, struct transfer *transfer)
{
    bool is_taken = provider.post(transfer);
    remote->has_answered |= is_taken;
    if (!remote->has_answered)
        watch_first_contact(remote);
    return is_taken;
}

bool outgoing_post(struct transfer *transfer)
{
    bool is_taken =
        transfer->peer
            ? post_to(CONTAINER_OF(transfer->peer, struct remote_peer, destination), transfer)
            : provider.post(transfer);
    if (!is_taken)
        list_append(&refused, &transfer->link);
    return is_taken;
}

/* One that is refused again goes to the back, so that a full peer does not hold up the others. */
static void retry_refused(void)
{
    while (!list_is_empty(&refused)) {
        struct link *link = refused.next;
        list_remove(link);
        if (!outgoing_post(CONTAINER_OF(link, struct transfer, link)))
            return;
    }
}

static void flush(struct remote_peer *remote)
{
    while (!list_is_empty(&remote->unposted)) {
        struct packet *packet = packet_of(remote->unposted.next);
        if (packet == drafted || !remote->has_address || remote->is_on_trial)
            return;
        packet->transfer.peer = &remote->destination;
        list_remove(&packet->transfer.link);
        remote->is_on_trial = packet->transfer.awaits_delivery;
        if (!post_to(remote, &packet->transfer)) {
            put_back(packet);
            return;
        }
    }
    list_detach(&remote->in_backlog);
}

static void flush_backlog(void)
{
    if (list_is_empty(&backlog))
        return;
    int rank;
    for (const unsigned char *address; (address = address_exchange_take_answer(&rank));)
        set_address(remotes[rank], address);
    LIST_FOR_EACH(link, &backlog)
        flush(CONTAINER_OF(link, struct remote_peer, in_backlog));
}

void outgoing_flush(void)
{
    burst++;
    flush_backlog();
    retry_refused();
}

bool outgoing_is_busy(void)
{
    return unfinished;
}

static struct record *next_record(struct packet *packet)
{
    return packet_record_at(packet, packet->transfer.bytes);
}

static int64_t introduction_bytes(const struct remote_peer *remote)
{
    return remote->is_introduced ? 0 : record_bytes((int64_t)published_address.length, 0);
}

static void add_introduction(struct packet *packet)
{
    struct record *record = memset(next_record(packet), 0, introduction_bytes(packet->remote));
    record->payload_bytes = published_address.length;
    memcpy(record_payload(record), published_address.bytes, published_address.length);
    packet->transfer.bytes += introduction_bytes(packet->remote);
    packet->remote->is_introduced = true;
}

static struct packet *add_packet(struct remote_peer *remote, int64_t capacity)
{
    struct packet *packet = packet_new_for_sending(capacity);
    packet->remote = remote;
    packet->transfer.finish = finish_packet;
    packet->transfer.bytes = sizeof packet->header;
    /* The first packet shows whether the peer can be reached. */
    packet->transfer.may_be_injected = capacity == SMALL_PACKET_BYTES && remote->is_introduced;
    packet->transfer.awaits_delivery =
        !remote->is_introduced && provider_traits.may_drop_connections;
    packet->header.secret = job_secret;
    packet->header.sender = job.rank;
    packet->header.sequence = remote->sequence++;
    packet->header.zero_copy_bytes = 0;
    if (UNLIKELY(!remote->is_introduced))
        add_introduction(packet);
    join_backlog(remote);
    list_append(&remote->unposted, &packet->transfer.link);
    remote->unfinished++;
    unfinished++;
    return packet;
}

static struct packet *packet_with_room(struct remote_peer *remote, int64_t payload_bytes,
                                       bool more_follows)
{
    int64_t bytes = record_bytes(payload_bytes, FRAME_BODY_BYTES);
    bool expects_more =
        more_follows || (remote->burst == burst && remote->in_burst >= UNHELD_FRAMES);
    if (!list_is_empty(&remote->unposted)) {
        struct packet *last = packet_of(remote->unposted.previous);
        bool may_have_arrived = last->transfer.awaits_delivery && remote->lost_trials;
        if (last->transfer.bytes + bytes <= last->capacity && !may_have_arrived)
            return last;
        flush(remote);
        expects_more = true;
    }
    bytes += introduction_bytes(remote);
    bool is_small = !expects_more && sizeof(struct packet_header) + bytes <= SMALL_PACKET_BYTES;
    return add_packet(remote, is_small ? SMALL_PACKET_BYTES : LARGE_PACKET_BYTES);
}

/* The launcher may be slow to give an address, so the lock comes after. */
static void lock_for(struct remote_peer *remote)
{
    const unsigned char *address = NULL;
    if (UNLIKELY(!remote->needs_no_look_up))
        address = address_exchange_ask(remote->rank);
    remote->needs_no_look_up = true;
    provider_lock();
    if (UNLIKELY(address))
        set_address(remote, address);
}

void outgoing_lock_with_address(struct remote_peer *remote)
{
    provider_lock();
    if (LIKELY(remote->has_address))
        return;
    provider_unlock();
    const unsigned char *address = address_exchange_fetch(remote->rank);
    remote->needs_no_look_up = true;
    provider_lock();
    set_address(remote, address);
}

bool outgoing_has_room(const struct remote_peer *remote, enum room room)
{
    int limit = room == ROOM_HALF_FREE ? PACKETS_PER_REMOTE / 2 : PACKETS_PER_REMOTE;
    return !remote->unfinished || (remote->unfinished < limit && unfinished < PACKETS_IN_ALL);
}

bool outgoing_has_allocated(void)
{
    return drafted;
}

bool outgoing_allocate(struct channel *channel, struct payload *payload)
{
    lock_for(channel->state);
    drafted = packet_with_room(channel->state, payload->bytes, payload->more_follows);
    payload->data = record_payload(next_record(drafted));
    payload->generation = 0;
    provider_unlock();
    return true;
}

void outgoing_publish(struct channel *channel, void *body, unsigned kind,
                      const struct payload *payload)
{
    struct remote_peer *remote = channel->state;
    bool more_follows = kind & FRAME_MORE_FOLLOWS;
    lock_for(remote);
    struct packet *packet = drafted ? drafted : packet_with_room(remote, 0, more_follows);
    packet->transfer.bytes += record_write(next_record(packet), body, kind, payload);
    drafted = NULL;
    int64_t now = linux_now();
    burst += now - last_published > BURST_GAP;
    remote->in_burst = (remote->burst == burst ? remote->in_burst : 0) + !more_follows;
    remote->burst = burst;
    if (payload && payload->bytes >= HELD_BYTES) /* so that the end of its message is not held */
        remote->in_burst = 0;
    bool is_continued = more_follows && payload && payload->starts_many;
    if (is_continued || ((more_follows || remote->in_burst > UNHELD_FRAMES) &&
                         packet->transfer.bytes < HELD_BYTES)) {
        provider_thread_call(more_follows ? PACE_WATCHFUL : PACE_HURRIED);
        last_published = now;
    } else {
        flush(remote);
        provider_thread_call(list_is_empty(&remote->unposted) ? PACE_WATCHFUL : PACE_HURRIED);
        last_published = linux_now();
    }
    provider_unlock();
}

struct packet *outgoing_end_packet(struct remote_peer *remote, const void *body, unsigned kind)
{
    struct packet *packet = packet_with_room(remote, 0, false);
    if (!packet->header.sequence) /* the first one may arrive twice */
        packet = add_packet(remote, SMALL_PACKET_BYTES);
    packet->transfer.bytes += record_write(next_record(packet), body, kind, NULL);
    return packet;
}

void outgoing_post_in_order(struct packet *made_up)
{
    struct remote_peer *remote = made_up->remote;
    list_append(&remote->unposted, &made_up->transfer.link);
    flush(remote);
    provider_thread_call(list_is_empty(&remote->unposted) ? PACE_WATCHFUL : PACE_HURRIED);
}
