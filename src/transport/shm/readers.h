/* The set of queues that this rank reads. Reading them is in transport/rings.h. */
#ifndef TRANSPORT_SHM_READERS_H
#define TRANSPORT_SHM_READERS_H

#include "transport/transport.h"

void readers_start(void);

/* Ties a new channel to the ring on which its peer writes to us, now or when it takes one. */
void readers_link(struct channel *channel, int local_rank);

bool readers_have_drained(struct channel *channel); /* the transport's `has_drained` */

#endif
