/* Revoking a communicator. Each rank that hears of it tells the living ones 1, 2, 4 and so on after
 * it, so the news takes O(log ranks) hops, and has as many ways round a death. */
#ifndef FAULT_REVOKE_H
#define FAULT_REVOKE_H

#include "p2p/control.h"

bool revoke_take_control(const struct control *control); /* returns false if it makes no sense */

/* Passes on what this rank has heard, as far as it has the communicators yet. */
void revoke_pass_on(void);

#endif
