/* Messages in GPU buffers.
 *
 * The frames of a message are filled from pinned memory, or emptied into it, and the copy engine
 * moves many frames' worth at a time. But a long message within a host is offered with a ticket in
 * place of its first piece. A receiver that can map it copies the data itself, and accepts with no
 * receive; any other lets it stream. */
#ifndef P2P_DEVICE_H
#define P2P_DEVICE_H

#include "p2p/receive.h"
#include "p2p/send.h"

/* For a new send whose type is a twin. */
void device_prepare_send(struct send *send);

/* For a receive whose type is a twin, once it knows its length. `ticket` may be NULL. Returns
 * whether all the data is now in place. */
bool device_prepare_receive(struct receive *receive, const void *ticket);

#endif
