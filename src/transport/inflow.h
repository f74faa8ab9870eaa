/* Receiving from other jobs: admitting their streams, and reading frames from them. */
#ifndef TRANSPORT_INFLOW_H
#define TRANSPORT_INFLOW_H

#include "transport/segment.h"

/* Takes over a connection that has just been accepted. */
void inflow_open(int connection);

/* Takes the next frame, or returns NULL. It and its payload last until the next call or poll. */
const struct frame *inflows_next_frame(int64_t *payload_bytes);

void inflows_announce_relief(void);

/* Bids all senders farewell. */
void inflows_close(void);

#endif
