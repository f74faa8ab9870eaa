/* Finding the ledger's site of a call. */
#ifndef OBSERVE_SITES_H
#define OBSERVE_SITES_H

struct ledger;

void sites_start(struct ledger *ledger);

/* Returns its index, and adds it if it is new. It may drop the lock for a moment. */
int sites_find_this_call(struct ledger *ledger);

#endif
