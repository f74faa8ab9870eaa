/* Payloads: data too large for a frame, written into chunks of shared memory that the sender owns.
 *
 * Payloads for all peers are laid one after another in the current chunk, and one payload may go to
 * many peers. A channel holds a chunk until its reader has consumed the last frame that points into
 * it, so giving back frames gives back payloads too. A payload for one peer goes in a handoff
 * buffer instead, if there is one at hand, or if the pool is used up. */
#ifndef TRANSPORT_SHM_POOL_H
#define TRANSPORT_SHM_POOL_H

#include "transport/shm/writer.h"

void pool_start(void);

/* The transport's operations. A payload has up to CHUNK_BYTES. Its token is its handoff buffer, or
 * 0; it can be shared while its chunk has its generation. */
bool pool_allocate(struct channel *channel, struct payload *payload);
bool pool_can_share(struct channel *channel, const struct payload *payload);
void pool_publish(struct channel *channel, void *body, unsigned kind,
                  const struct payload *payload);

void pool_lose_reader(struct channel *channel);

/* For a payload, if any, whose frame has found no room. */
void pool_abandon_payload(void);

#endif
