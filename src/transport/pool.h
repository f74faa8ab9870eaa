/* Payloads: data too large for a frame, written into chunks of shared memory that the sender owns.
 *
 * Payloads for all peers are laid one after another in the current chunk, and one payload may go to
 * many peers. A channel holds a chunk until its reader has consumed the last frame that points into
 * it, so the credit that frees frames frees payloads too. */
#ifndef TRANSPORT_POOL_H
#define TRANSPORT_POOL_H

#include "transport/channel.h"

struct payload {
    char *data;
    int64_t bytes;
    uint64_t chunk_serial; /* 0 in an empty one */
    bool is_lone;          /* set by the caller: the next one is not likely to follow at once */
};

void pool_start(void);

/* Makes room for up to CHUNK_BYTES. Fails while the channel holds its share of the pool.
 * For another host the room is in a packet, for up to PACKET_PAYLOAD_BYTES. That never fails, and
 * must be published next. */
bool pool_allocate(struct channel *channel, int64_t bytes, struct payload *payload);

/* Whether a payload that another channel was sent can go to this one too. */
bool pool_can_share(struct channel *channel, const struct payload *payload);

/* As channel_publish, for the latest payload allocated or found shareable. */
void pool_publish(struct channel *channel, struct frame *frame, uint8_t kind,
                  const struct payload *payload);

static inline const char *frame_payload(const struct frame *frame)
{
    return segment.senders[frame->sender].pool + frame->payload;
}

#endif
