/* Payloads that go from one program's buffer into the other's without a grant.
 *
 * Over TCP an RTS and a CTS each cost as much as 60 KB of data. So the payload of a packet's last
 * record may follow the packet at once, as a tagged message. It waits in the socket until the
 * receiver has read the other records, and so knows where it belongs. */
#ifndef TRANSPORT_OFI_ZERO_COPY_H
#define TRANSPORT_OFI_ZERO_COPY_H

#include "transport/ofi/packet.h"

struct landing {
    struct transfer transfer;
    int64_t bytes;
    int peer;
    bool has_landed;
    _Alignas(RECORD_ALIGNMENT) char spare[]; /* for a payload that has no place yet */
};

extern atomic_int zero_copies_under_way; /* in both directions */

void zero_copy_publish(struct channel *channel, const void *body, size_t body_bytes, unsigned kind,
                       struct bulk_memory payload, bulk_handler *handler, void *argument);

/* Calls the handlers of those that have been sent. Returns whether there were any. */
bool zero_copies_deliver(void);

/* With the provider's lock. Gives a packet that has arrived its landing, which the caller frees. */
void zero_copy_land(struct packet *packet, char *place_or_null);

#endif
