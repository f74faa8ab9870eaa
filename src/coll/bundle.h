/* Collectives in which each host's first rank carries the blocks of all its ranks over the network,
 * packed end to end. These are first steps, for a communicator on several hosts. */
#ifndef COLL_BUNDLE_H
#define COLL_BUNDLE_H

#include "coll/engine.h"

/* It also serves on one host. */
coll_step bundle_allgather;

/* For short blocks of one length. */
coll_step bundle_gather, bundle_scatter, bundle_alltoall;

static inline const struct hosts *bundle_hosts(const struct coll *coll)
{
    const struct hosts *hosts = coll->request.comm->group->hosts;
    return hosts ? hosts : hosts_just_one(coll->size);
}

static inline int bundle_own_leader(const struct coll *coll)
{
    return hosts_rank(bundle_hosts(coll), bundle_hosts(coll)->mine, 0);
}

#endif
