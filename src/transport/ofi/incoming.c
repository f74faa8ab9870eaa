/* A packet goes round: posted, arrived, read record by record, spent, and posted again. */
#include "transport/ofi/incoming.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "transport/ofi/outgoing.h"
#include "transport/ofi/provider_thread.h"

enum { FEWEST_PACKETS = 16, MOST_PACKETS = 128 };

static int64_t packet_count;
static struct link arrived = LIST_INITIALIZER(arrived), spent = LIST_INITIALIZER(spent);
static atomic_int arrived_count; /* to be read without the lock */

static struct {
    struct packet *packet; /* or NULL */
    struct remote_peer *remote;
    int64_t offset;
} reading;

/* An outsider can cause a failure here, and a peer of ours hears of its own. */
static void finish_packet(struct transfer *transfer, const char *failure)
{
    bool is_kept = !failure && packet_is_sound((struct packet *)transfer);
    list_append(is_kept ? &arrived : &spent, &transfer->link);
    arrived_count += is_kept;
}

int64_t incoming_packets(void)
{
    return packet_count;
}

static void add_packet(void)
{
    struct packet *packet = packet_new_for_receiving();
    packet->transfer.finish = finish_packet;
    list_append(&spent, &packet->transfer.link);
    packet_count++;
}

void incoming_replace_packet(void)
{
    if (packet_count < provider_traits.receive_limit / 2)
        add_packet();
}

/* A socket holds what comes early. Hardware copies it aside, or has it sent again. */
void incoming_start(void)
{
    int64_t peers = provider_traits.is_hardware ? job.size - placement_local_count() : 0;
    int64_t wanted =
        max64(min64(min64(peers, MOST_PACKETS), provider_traits.receive_limit / 2), FEWEST_PACKETS);
    while (packet_count < wanted)
        add_packet();
    incoming_repost();
}

void incoming_repost(void)
{
    for (int i = 0; i < packet_count && !list_is_empty(&spent); i++) {
        struct packet *packet = packet_of(spent.next);
        list_remove(&packet->transfer.link);
        packet->transfer.bytes = packet->capacity;
        if (!provider.post(&packet->transfer))
            list_append(&spent, &packet->transfer.link);
    }
}

static void turn_to_next_packet(void)
{
    provider_lock();
    if (reading.packet)
        list_append(&spent, &reading.packet->transfer.link);
    reading.packet = NULL;
    LIST_FOR_EACH(link, &arrived) {
        struct packet *packet = packet_of(link);
        struct remote_peer *remote = remote_peer_of((int)packet->header.sender);
        int32_t early_by = (int32_t)(packet->header.sequence - remote->expected);
        if (early_by > 0 && !remote->has_died)
            continue;
        list_remove(link);
        arrived_count--;
        if (early_by < 0 || remote->has_died) { /* a first packet may come twice */
            list_append(&spent, link);
            continue;
        }
        remote->expected++;
        reading.packet = packet;
        reading.remote = remote;
        reading.offset = sizeof packet->header;
        if (UNLIKELY(!remote->has_written) && reading.offset < packet->transfer.bytes)
            reading.offset +=
                remote_peer_read_introduction(remote, packet_record_at(packet, reading.offset));
        break;
    }
    provider_unlock();
}

bool incoming_receive(struct arrival *arrival)
{
    while (!reading.packet || reading.offset == reading.packet->transfer.bytes) {
        if (reading.packet || arrived_count)
            turn_to_next_packet();
        if (!reading.packet)
            return false;
    }
    reading.offset += record_read(packet_record_at(reading.packet, reading.offset),
                                  reading.remote->rank, &reading.remote->traffic, arrival);
    return true;
}
