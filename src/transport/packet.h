/* Packets: what carries frames between hosts. A packet has a header and then any number of records,
 * each a frame with its payload. All hosts must have the same byte order. */
#ifndef TRANSPORT_PACKET_H
#define TRANSPORT_PACKET_H

#include "base/integers.h"
#include "transport/provider.h"

enum {
    PACKET_ALIGNMENT = 16, /* reductions read straight from a payload */
    PACKET_PAYLOAD_BYTES = 64 * 1024,
    /* For long data. With its headers this fits in one 64 KB segment of the kernel's. */
    PACKET_STREAM_BYTES = 63 * 1024,
    SMALL_PACKET_BYTES = 512,
    LARGE_PACKET_BYTES = PACKET_PAYLOAD_BYTES + SMALL_PACKET_BYTES
};

/* Anyone can send to a TCP endpoint, so a packet must show that it comes from this job. */
extern struct secret {
    uint64_t words[2];
} packet_secret;

struct packet_header {
    _Alignas(PACKET_ALIGNMENT) struct secret secret;
    uint32_t sender;
    uint32_t sequence; /* providers match messages in order, but may finish them out of it */
    uint32_t is_congested;
};

/* The payload follows, and then the body without its trailing zeros, each padded to alignment. */
struct record {
    _Alignas(PACKET_ALIGNMENT) uint32_t payload_bytes;
    uint8_t body_bytes, kind;
};

struct packet {
    struct transfer transfer; /* whose `bytes` are those in use, from the header on */
    struct region region;
    int64_t capacity;
    struct remote *remote; /* to which it goes */
    struct packet_header header;
};

/* These need the courier's lock. A freed packet is kept for the next one to be sent. */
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

static inline char *record_body(struct record *record)
{
    return (char *)(record + 1) + round_up(record->payload_bytes, PACKET_ALIGNMENT);
}

static inline int64_t record_bytes(int64_t payload_bytes, int64_t body_bytes)
{
    return (int64_t)sizeof(struct record) + round_up(payload_bytes, PACKET_ALIGNMENT) +
           round_up(body_bytes, PACKET_ALIGNMENT);
}

/* It takes the same time wherever a guess goes wrong. */
static inline bool secrets_are_equal(const struct secret *guess, const struct secret *secret)
{
    return !((guess->words[0] ^ secret->words[0]) | (guess->words[1] ^ secret->words[1]));
}

#endif
