/* Strict checking lets no rank leave a blocking collective before all have entered it, as the
 * standard allows. So a program that relies on a root's returning early deadlocks at any size. */
#ifndef COLL_GATE_H
#define COLL_GATE_H

#include "coll/engine.h"

/* Its messages have the call's own number, and go ahead of those of the algorithm. */
COLD void coll_pass_gate(struct coll *coll);

#endif
