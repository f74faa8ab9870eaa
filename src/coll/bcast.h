/* The broadcast as a step of other collectives. */
#ifndef COLL_BCAST_H
#define COLL_BCAST_H

#include "coll/engine.h"

/* Spreads data from the root, under the current description. */
void bcast_spread(struct coll *coll, struct span data);

/* The same for the first blocks of an even receive buffer, described as one. */
static inline void bcast_spread_blocks(struct coll *coll, int blocks)
{
    const struct blocks *all = &coll->receive;
    coll_describe(coll, blocks_only(all));
    bcast_spread(coll, span_of(all->base, blocks * all->count, all->type));
}

#endif
