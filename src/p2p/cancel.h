/* Cancelling. Once a send's message has started, only the receiver knows whether a receive has
 * taken it, so the sender asks. */
#ifndef P2P_CANCEL_H
#define P2P_CANCEL_H

#include "p2p/send.h"

/* Tries to take back the request's latest message. `send` is what still carries it, or NULL. The
 * question becomes a part of the request, which may so be unfinished again. */
void cancel_send(struct request *request, struct send *send);

/* Takes back the RTS of a send whose request has failed, unless a receive has matched it. */
void cancel_recall(struct send *send);

/* Ends the questions to peers that have died. */
void cancel_forget_dead(void);

void cancel_handle_request(const struct arrival *arrival);
void cancel_handle_reply(const struct arrival *arrival);

#endif
