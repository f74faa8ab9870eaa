/* Receiving from other hosts: checking packets, putting them in order and reading their frames. */
#ifndef TRANSPORT_ARRIVAL_H
#define TRANSPORT_ARRIVAL_H

#include "transport/segment.h"

enum { ARRIVAL_PACKETS = 16 }; /* that wait for whatever any peer sends */

/* These need the courier's lock. */
void arrivals_start(void);
void arrivals_repost(void);

/* Takes the next frame, or returns NULL. It and its payload last until the next call. */
const struct frame *arrivals_next_frame(int64_t *payload_bytes);

#endif
