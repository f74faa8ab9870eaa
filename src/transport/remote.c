/* Gathering frames into packets, and posting those.
 *
 * Over TCP a packet costs microseconds and a frame next to nothing. A lone frame, and the first few
 * of a burst, leave at once. The rest of a burst are held back to share a packet, until it is full,
 * this rank polls, or the courier comes by. */
#include "transport/remote.h"
#include "base/memory.h"
#include "bootstrap/bootstrap.h"
#include "transport/courier.h"
#include "transport/directory.h"
#include "transport/fabric.h"
#include "transport/reader.h"
#include <string.h>

enum {
    PACKETS_PER_REMOTE = 16,
    PACKETS_IN_ALL = 128, /* past which a remote may have only one */
    BURST_GAP = 4 * MICROSECOND,
    UNHELD_FRAMES = 2,
    HELD_BYTES = 32 * 1024,
    SILENCE_SECONDS = 30
};

static struct remote **remotes; /* by job rank */
static struct link backlog = LIST_INITIALIZER(backlog), told = LIST_INITIALIZER(told);
static atomic_int unfinished;

/* A burst is a run of frames, to any peers, with neither a pause nor a poll between them. */
static unsigned burst;
static int64_t last_published;

/* The frame being written. Its payload, if any, is already in `packet`, which must not leave yet.
 */
static struct {
    struct frame frame;
    struct packet *packet;
    int64_t payload_bytes;
} draft;

void remotes_start(void)
{
    remotes = memory_array(job.size, sizeof(struct remote *));
}

const struct remote *remote_if_known(int rank)
{
    return remotes[rank];
}

struct remote *remote_of(int rank)
{
    if (!remotes[rank]) {
        remotes[rank] = memory_array(1, sizeof(struct remote));
        remotes[rank]->rank = rank;
        list_init(&remotes[rank]->unposted);
    }
    return remotes[rank];
}

void remote_attach(struct channel *channel)
{
    struct remote *remote = channel->remote = remote_of(channel->rank);
    remote->channel = channel;
    channel_set_distant(channel, remote->is_congested);
}

static void finish_packet(struct transfer *transfer, const char *failure)
{
    struct packet *packet = (struct packet *)transfer;
    if (failure)
        fabric_fail(packet->remote->rank, failure);
    packet->remote->unfinished--;
    unfinished--;
    packet_free(packet);
}

/* The peer may only be stopped in a debugger, so the job goes on. */
static void watch_first_contact(struct remote *remote)
{
    int64_t now = linux_now();
    if (!remote->first_tried)
        remote->first_tried = now;
    if (now - remote->first_tried > (int64_t)SILENCE_SECONDS * SECOND) {
        remote->has_answered = true;
        fabric_suspect(remote->rank, SILENCE_SECONDS);
    }
}

static void flush(struct remote *remote)
{
    LIST_FOR_EACH(link, &remote->unposted) {
        struct packet *packet = packet_of(link);
        if (packet == draft.packet)
            return;
        packet->header.is_congested = remote->was_told_congested;
        list_remove(link);
        if (!provider.post(&packet->transfer)) {
            list_append(remote->unposted.next, link); /* back to the front */
            if (!remote->has_answered)
                watch_first_contact(remote);
            return;
        }
        remote->has_answered = true;
    }
    list_remove(&remote->in_backlog);
}

void remotes_flush(void)
{
    burst++;
    LIST_FOR_EACH(link, &backlog)
        flush(CONTAINER_OF(link, struct remote, in_backlog));
}

bool remotes_are_busy(void)
{
    return unfinished;
}

static struct packet *add_packet(struct remote *remote, int64_t capacity)
{
    struct packet *packet = packet_new_for_sending(capacity);
    packet->remote = remote;
    packet->transfer.address = remote->address;
    packet->transfer.finish = finish_packet;
    packet->transfer.bytes = sizeof packet->header;
    packet->header.secret = packet_secret;
    packet->header.sender = job.rank;
    packet->header.sequence = remote->sequence++;
    if (list_is_empty(&remote->unposted))
        list_append(&backlog, &remote->in_backlog);
    list_append(&remote->unposted, &packet->transfer.link);
    remote->unfinished++;
    unfinished++;
    return packet;
}

static struct packet *packet_with_room(struct remote *remote, int64_t payload_bytes)
{
    int64_t bytes = record_bytes(payload_bytes, FRAME_BODY_BYTES);
    bool expects_more =
        courier_holds_frames || (remote->burst == burst && remote->in_burst >= UNHELD_FRAMES);
    if (!list_is_empty(&remote->unposted)) {
        struct packet *last = packet_of(remote->unposted.previous);
        if (last->transfer.bytes + bytes <= last->capacity)
            return last;
        flush(remote);
        expects_more = true;
    }
    bool is_small = !expects_more && sizeof(struct packet_header) + bytes <= SMALL_PACKET_BYTES;
    return add_packet(remote, is_small ? SMALL_PACKET_BYTES : LARGE_PACKET_BYTES);
}

/* The launcher may be slow to give an address, so the lock comes after. */
static void lock_for(struct remote *remote)
{
    if (UNLIKELY(!remote->has_address))
        remote->address = directory_look_up(remote->rank);
    remote->has_address = true;
    courier_lock();
}

static bool is_below(const struct remote *remote, int limit)
{
    return !remote->unfinished || (remote->unfinished < limit && unfinished < PACKETS_IN_ALL);
}

bool remote_has_room(const struct remote *remote)
{
    if (LIKELY(is_below(remote, PACKETS_PER_REMOTE)))
        return true;
    /* A rank that only sends has not heard yet which of its packets have gone. */
    fabric_poll();
    return is_below(remote, PACKETS_PER_REMOTE);
}

bool remote_is_half_free(const struct remote *remote)
{
    return is_below(remote, PACKETS_PER_REMOTE / 2);
}

char *remote_allocate(struct remote *remote, int64_t bytes)
{
    lock_for(remote);
    draft.packet = packet_with_room(remote, bytes);
    draft.payload_bytes = bytes;
    courier_unlock();
    return (char *)(packet_record_at(draft.packet, draft.packet->transfer.bytes) + 1);
}

struct frame *remote_reserve(struct remote *remote)
{
    if (!draft.packet && !remote_has_room(remote))
        return NULL;
    memset(draft.frame.body, 0, sizeof draft.frame.body);
    return &draft.frame;
}

static int body_bytes_in_use(void)
{
    static const char zeros[sizeof(uint64_t)];
    int bytes = FRAME_BODY_BYTES;
    while (bytes && memcmp(draft.frame.body + bytes - sizeof zeros, zeros, sizeof zeros) == 0)
        bytes -= sizeof zeros;
    return bytes;
}

static void add_record(struct packet *packet)
{
    struct record *record = packet_record_at(packet, packet->transfer.bytes);
    memset(record, 0, sizeof *record);
    record->payload_bytes = draft.payload_bytes;
    record->body_bytes = body_bytes_in_use();
    record->kind = draft.frame.kind;
    memcpy(record_body(record), draft.frame.body, record->body_bytes);
    packet->transfer.bytes += record_bytes(record->payload_bytes, record->body_bytes);
    draft.packet = NULL;
    draft.payload_bytes = 0;
}

static void send_now(struct remote *remote)
{
    flush(remote);
    courier_call(list_is_empty(&remote->unposted) ? COURIER_WATCHFUL : COURIER_HURRIED);
}

void remote_publish(struct remote *remote)
{
    lock_for(remote);
    struct packet *packet = draft.packet ? draft.packet : packet_with_room(remote, 0);
    add_record(packet);
    int64_t now = linux_now();
    burst += now - last_published > BURST_GAP;
    remote->in_burst = (remote->burst == burst ? remote->in_burst : 0) + !courier_holds_frames;
    remote->burst = burst;
    if ((courier_holds_frames || remote->in_burst > UNHELD_FRAMES) &&
        packet->transfer.bytes < HELD_BYTES) {
        courier_call(courier_holds_frames ? COURIER_WATCHFUL : COURIER_HURRIED);
        last_published = now;
    } else {
        send_now(remote);
        last_published = linux_now();
    }
    courier_unlock();
}

static void tell(struct remote *remote, bool is_congested)
{
    lock_for(remote);
    remote->was_told_congested = is_congested;
    if (is_congested)
        list_append(&told, &remote->in_told);
    else
        list_remove(&remote->in_told);
    packet_with_room(remote, 0);
    send_now(remote);
    courier_unlock();
}

void remote_hear(struct remote *remote, bool is_congested)
{
    remote->is_congested = is_congested;
    if (remote->channel)
        channel_set_distant(remote->channel, is_congested);
    if (UNLIKELY(atomic_load_explicit(&readers.mailbox->congested, memory_order_relaxed)) &&
        !remote->was_told_congested)
        tell(remote, true);
}

void remotes_announce_relief(void)
{
    LIST_FOR_EACH(link, &told)
        tell(CONTAINER_OF(link, struct remote, in_told), false);
}
