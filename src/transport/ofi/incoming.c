/* A packet goes round: posted, arrived, read record by record, spent, and posted again. */
#include "transport/ofi/incoming.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "transport/ofi/outgoing.h"
#include "transport/ofi/provider_thread.h"
#include "transport/ofi/zero_copy.h"
#include <stdlib.h>

enum { FEWEST_PACKETS = 16, MOST_PACKETS = 128 };

static int64_t packet_count;
static struct link arrived = LIST_INITIALIZER(arrived), spent = LIST_INITIALIZER(spent);
static atomic_int arrived_count; /* to be read without the lock */

static struct packet *reading; /* or NULL; it changes under the lock */

/* An outsider can cause a failure here, and a peer of ours hears of its own. */
static void finish_packet(struct transfer *transfer, const char *failure)
{
    struct packet *packet = (struct packet *)transfer;
    bool is_kept = !failure && packet_is_sound(packet);
    packet->bytes_read = sizeof packet->header;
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

static void post_landing(struct packet *packet, char *place_or_null)
{
    if (packet->header.zero_copy_bytes && !packet->landing)
        zero_copy_land(packet, place_or_null);
}

void incoming_clear_sockets(void)
{
    if (reading)
        post_landing(reading, NULL);
    LIST_FOR_EACH(link, &arrived)
        post_landing(packet_of(link), NULL);
}

static bool is_landing(const struct packet *packet)
{
    return packet->landing && !packet->landing->has_landed;
}

static void spend(struct packet *packet)
{
    free(packet->landing);
    packet->landing = NULL;
    list_append(&spent, &packet->transfer.link);
}

/* With the lock. */
static struct packet *take_next_packet(void)
{
    LIST_FOR_EACH(link, &arrived) {
        struct packet *packet = packet_of(link);
        struct remote_peer *remote = remote_peer_of((int)packet->header.sender);
        int32_t early_by = (int32_t)(packet->header.sequence - remote->expected);
        if ((early_by > 0 && !remote->has_died) || is_landing(packet))
            continue;
        list_remove(link);
        arrived_count--;
        if (early_by < 0 || remote->has_died) { /* a first packet may come twice */
            spend(packet);
            continue;
        }
        packet->remote = remote;
        if (UNLIKELY(!remote->has_written) && packet->bytes_read < packet->transfer.bytes)
            packet->bytes_read +=
                remote_peer_read_introduction(remote, packet_record_at(packet, packet->bytes_read));
        return packet;
    }
    return NULL;
}

static void turn_to_next_packet(void)
{
    provider_lock();
    if (reading) {
        reading->remote->expected++;
        spend(reading);
    }
    reading = take_next_packet();
    provider_unlock();
}

/* If the payload is yet to come, the packet goes back among those that have arrived. So its
 * sender's later ones wait behind it, and other peers' go ahead. */
static bool take_zero_copy_payload(struct arrival *arrival)
{
    arrival->payload_bytes = reading->header.zero_copy_bytes;
    char *place = transport_place_payload(arrival);
    provider_lock();
    post_landing(reading, place);
    arrival->payload = reading->landing->transfer.data;
    if (is_landing(reading)) {
        list_append(&arrived, &reading->transfer.link);
        arrived_count++;
        reading = NULL;
    }
    provider_unlock();
    return reading;
}

/* Returns false if the record's payload is yet to come. */
static bool read_record(struct arrival *arrival)
{
    struct remote_peer *remote = reading->remote;
    unsigned traffic = remote->traffic;
    int64_t end = reading->bytes_read + record_read(packet_record_at(reading, reading->bytes_read),
                                                    remote->rank, &traffic, arrival);
    if (UNLIKELY(reading->header.zero_copy_bytes) && end == reading->transfer.bytes &&
        !take_zero_copy_payload(arrival))
        return false;
    reading->bytes_read = end;
    remote->traffic = traffic;
    return true;
}

bool incoming_receive(struct arrival *arrival)
{
    do {
        while (!reading || reading->bytes_read == reading->transfer.bytes) {
            if (reading || arrived_count)
                turn_to_next_packet();
            if (!reading)
                return false;
        }
    } while (!read_record(arrival));
    return true;
}
