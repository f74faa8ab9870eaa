/* The broadcast as a step of other collectives. */
#ifndef COLL_BCAST_H
#define COLL_BCAST_H

#include "coll/engine.h"

/* Spreads the first `bytes` of the receive buffer from the root, under the current description. */
void bcast_spread(struct coll *coll, int64_t bytes);

#endif
