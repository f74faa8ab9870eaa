/* Payloads: data too large for a frame, written into chunks of shared memory that the sender owns.
 *
 * Payloads for all peers are laid one after another in the current chunk, and one payload may go to
 * many peers. A channel holds a chunk until its reader has consumed the last frame that points into
 * it, so the credit that frees frames frees payloads too. A payload for one peer goes in a baton
 * instead, if there is one at hand. */
#ifndef TRANSPORT_POOL_H
#define TRANSPORT_POOL_H

#include "transport/baton.h"
#include "transport/channel.h"

struct payload {
    char *data;
    int64_t bytes;
    uint64_t chunk_serial; /* 0 in an empty one */
    uint32_t baton;        /* or 0, if it is in the pool */
    /* Set by the caller. */
    const char *source; /* of the message, or NULL */
    bool is_for_many;   /* other channels are to share it */
    bool is_lone;       /* the next one is not likely to follow at once */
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
    if (payload_is_baton(frame->payload))
        return baton_data(frame->payload);
    return segment.senders[frame->sender].pool + frame->payload;
}

#endif
