/* Waking a rank of this host that sleeps on the network too, and so cannot sleep on a futex. */
#ifndef TRANSPORT_DOORBELL_H
#define TRANSPORT_DOORBELL_H

#include "transport/segment.h"

/* Names this rank's doorbell in its mailbox. */
void doorbell_open(struct mailbox *own);

void doorbell_ring(const struct mailbox *mailbox);

/* Has every later sleep end too when this descriptor, unless it is -1, can be read. */
void doorbell_add(int descriptor);

/* Sleeps for so long at most, until the bell rings or `other`, unless it is -1, can be read. */
void doorbell_await(int other, int64_t nanoseconds);

#endif
