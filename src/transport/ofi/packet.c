/* The memory of packets. Each is registered once and then reused, so their number follows the most
 * that have been in flight. */
#include "transport/ofi/packet.h"
#include "base/memory.h"
#include "bootstrap/bootstrap.h"
#include "net/election.h"
#include <string.h>

struct secret job_secret;

static struct link unused[] = {LIST_INITIALIZER(unused[0]), LIST_INITIALIZER(unused[1])};
static struct packet **all;
static int count;

static struct packet *make(int64_t capacity, enum transfer_kind kind)
{
    struct packet *packet = memory_allocate(offsetof(struct packet, header) + capacity);
    memset(packet, 0, sizeof *packet);
    packet->transfer =
        (struct transfer){.kind = kind, .data = &packet->header, .region = &packet->region};
    packet->capacity = capacity;
    if (!provider.add_region(&packet->region,
                             (struct bulk_memory){(char *)&packet->header, .bytes = capacity},
                             kind == TRANSFER_SEND ? USE_FOR_PACKET_OUT : USE_FOR_PACKET_IN))
        election_die("libfabric cannot register memory on %s; 'ulimit -l' may be too low",
                     interface_host_name());
    all = memory_resize(all, count + 1, sizeof(struct packet *));
    return all[count++] = packet;
}

struct packet *packet_new_for_receiving(void)
{
    return make(LARGE_PACKET_BYTES, TRANSFER_RECEIVE);
}

struct packet *packet_new_for_sending(int64_t capacity)
{
    struct link *list = &unused[capacity == LARGE_PACKET_BYTES];
    if (list_is_empty(list))
        return make(capacity, TRANSFER_SEND);
    struct link *warmest = list->previous;
    list_remove(warmest);
    return packet_of(warmest);
}

void packet_free(struct packet *packet)
{
    list_append(&unused[packet->capacity == LARGE_PACKET_BYTES], &packet->transfer.link);
}

bool packet_is_sound(struct packet *packet)
{
    int64_t offset = sizeof packet->header, end = packet->transfer.bytes;
    if (end < offset || !secrets_are_equal(&packet->header.secret, &job_secret) ||
        packet->header.sender >= (uint32_t)job.size ||
        packet->header.zero_copy_bytes > LONGEST_EAGER_BYTES)
        return false;
    while (offset + (int64_t)sizeof(struct record) <= end) {
        const struct record *record = packet_record_at(packet, offset);
        if (!record_is_sound(record))
            return false;
        offset += record_bytes(record->payload_bytes, record->body_bytes);
    }
    return offset == end &&
           (end > (int64_t)sizeof packet->header || !packet->header.zero_copy_bytes);
}

void packets_unregister(void)
{
    for (int i = 0; i < count; i++)
        provider.remove_region(&all[i]->region);
}
