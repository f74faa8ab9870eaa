/* A packet goes round: posted, arrived, read frame by frame, spent, and posted again. */
#include "transport/arrival.h"
#include "transport/courier.h"
#include "transport/reader.h"
#include "transport/remote.h"
#include <string.h>

static struct link arrived = LIST_INITIALIZER(arrived), spent = LIST_INITIALIZER(spent);
static atomic_int arrived_count; /* to be read without the lock */

static struct {
    struct packet *packet; /* or NULL */
    struct remote *remote;
    int64_t offset;
    struct frame frame;
} reading;

/* A stranger can cause a failure here, and a peer of ours hears of its own. */
static void finish_packet(struct transfer *transfer, const char *failure)
{
    bool is_kept = !failure && packet_is_sound((struct packet *)transfer);
    list_append(is_kept ? &arrived : &spent, &transfer->link);
    arrived_count += is_kept;
}

void arrivals_start(void)
{
    for (int i = 0; i < ARRIVAL_PACKETS; i++) {
        struct packet *packet = packet_new_for_receiving();
        packet->transfer.finish = finish_packet;
        list_append(&spent, &packet->transfer.link);
    }
    arrivals_repost();
    reading.frame.sender = segment_visitor();
}

void arrivals_repost(void)
{
    for (int i = 0; i < ARRIVAL_PACKETS && !list_is_empty(&spent); i++) {
        struct packet *packet = packet_of(spent.next);
        list_remove(&packet->transfer.link);
        packet->transfer.bytes = packet->capacity;
        if (!provider.post(&packet->transfer))
            list_append(&spent, &packet->transfer.link);
    }
}

static void turn_to_next_packet(void)
{
    courier_lock();
    if (reading.packet)
        list_append(&spent, &reading.packet->transfer.link);
    reading.packet = NULL;
    LIST_FOR_EACH(link, &arrived) {
        struct packet *packet = packet_of(link);
        struct remote *remote = remote_of((int)packet->header.sender);
        if (packet->header.sequence != remote->expected)
            continue;
        remote->expected++;
        list_remove(link);
        arrived_count--;
        reading.packet = packet;
        reading.remote = remote;
        reading.offset = sizeof packet->header;
        break;
    }
    courier_unlock();
    if (reading.packet)
        remote_hear(reading.remote, reading.packet->header.is_congested);
}

const struct frame *arrivals_next_frame(int64_t *payload_bytes)
{
    while (!reading.packet || reading.offset == reading.packet->transfer.bytes) {
        if (reading.packet || arrived_count)
            turn_to_next_packet();
        if (!reading.packet)
            return NULL;
    }
    struct record *record = packet_record_at(reading.packet, reading.offset);
    reading.offset += record_bytes(record->payload_bytes, record->body_bytes);
    reading.frame.kind = record->kind;
    memset(reading.frame.body, 0, sizeof reading.frame.body);
    memcpy(reading.frame.body, record_body(record), record->body_bytes);
    segment.senders[segment_visitor()] =
        (struct sender){(char *)(record + 1), reading.remote->rank};
    readers.traffic[segment_visitor()] = reading.remote->traffic;
    reading.remote->traffic += frame_kind_is_traffic(record->kind);
    *payload_bytes = record->payload_bytes;
    return &reading.frame;
}
