/* Agreement: all living ranks of a communicator come to one decision, whoever dies meanwhile, and
 * even if it has been revoked. */
#ifndef FAULT_AGREEMENT_H
#define FAULT_AGREEMENT_H

#include "fault/ballot.h"
#include "p2p/control.h"
#include "progress/request.h"

/* Gives the decision to a call, once this rank knows of all the deaths in it. Returns the error. */
typedef int agreement_ending(struct comm *comm, const struct ballot *decision, void *argument);

/* `own` needs no deaths and no `oldest_open`. It blocks unless there is a `request`. */
int agreement_run(struct comm *comm, const struct ballot *own, agreement_ending *end,
                  void *argument, struct request **request);

int agreement_on_flag(struct comm *comm, int *flag, struct request **request);

bool agreement_take_control(const struct control *control); /* returns false if it makes no sense */
void agreements_review(void);                               /* after deaths */

#endif
