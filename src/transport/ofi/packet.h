/* Packets: what carries frames between hosts. A packet has a header and then any number of records.
 */
#ifndef TRANSPORT_OFI_PACKET_H
#define TRANSPORT_OFI_PACKET_H

#include "net/secret.h"
#include "transport/ofi/provider.h"
#include "transport/record.h"

enum { SMALL_PACKET_BYTES = 512, LARGE_PACKET_BYTES = RECORD_PAYLOAD_BYTES + SMALL_PACKET_BYTES };

extern struct secret job_secret; /* which every packet must show */

struct packet_header {
    _Alignas(RECORD_ALIGNMENT) struct secret secret;
    uint32_t sender;
    uint32_t sequence;        /* providers match messages in order, but may finish them out of it */
    uint32_t zero_copy_bytes; /* of the last record's payload, if that follows; see zero_copy.h */
};

struct packet {
    struct transfer transfer; /* whose `bytes` are those in use, from the header on */
    struct region region;
    int64_t capacity;
    struct remote_peer *remote; /* to which it goes, or from which it is being read */
    int64_t bytes_read;         /* of one that has arrived */
    struct landing *landing;    /* of its zero-copy payload, once that is posted */
    struct packet_header header;
};

/* These need the provider's lock. A freed packet is kept for the next one to be sent. */
struct packet *packet_new_for_receiving(void);
struct packet *packet_new_for_sending(int64_t capacity);
void packet_free(struct packet *packet);
void packets_unregister(void);

/* Whether one that has arrived is from this job, and its records fill it exactly. */
bool packet_is_sound(struct packet *packet);

static inline struct packet *packet_of(struct link *link)
{
    return CONTAINER_OF(link, struct packet, transfer.link);
}

static inline struct record *packet_record_at(struct packet *packet, int64_t offset)
{
    return (struct record *)((char *)&packet->header + offset);
}

#endif
