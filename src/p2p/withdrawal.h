/* Cancelling a send. Once its message has started, only the receiver knows whether a receive has
 * taken it, so the sender asks. */
#ifndef P2P_WITHDRAWAL_H
#define P2P_WITHDRAWAL_H

#include "p2p/send.h"

/* Tries to take back the request's latest message. `send` is what still carries it, or NULL. The
 * question becomes a part of the request, which may so be unfinished again. */
void withdrawal_start(struct request *request, struct send *send);

void withdrawal_handle_request(const struct frame *frame);
void withdrawal_handle_verdict(const struct frame *frame);

#endif
