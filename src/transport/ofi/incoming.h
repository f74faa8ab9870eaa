/* Receiving from other hosts: checking packets, putting them in order and reading their records. */
#ifndef TRANSPORT_OFI_INCOMING_H
#define TRANSPORT_OFI_INCOMING_H

#include "transport/transport.h"

/* How many wait for whatever any peer sends. */
int64_t incoming_packets(void);

/* These four need the provider's lock. */
void incoming_start(void);
void incoming_repost(void);
void incoming_replace_packet(void); /* which a lost peer may have left half filled for ever */
/* Takes in the zero-copy payloads that wait, so that their senders need not wait for this rank. */
void incoming_clear_sockets(void);

bool incoming_receive(struct arrival *arrival);

#endif
