/* Choosing an algorithm's shape. Only values that are equal on all the ranks concerned go into a
 * choice. */
#ifndef COLL_PLAN_H
#define COLL_PLAN_H

#include "coll/tree.h"
#include "object/comm.h"

enum plan_goal { PLAN_BROADCAST, PLAN_REDUCE, PLAN_ALLREDUCE };

/* Fills in the cheapest tree. With `keeps_order` it follows hosts only if their ranks are in order.
 */
void plan_tree(struct tree *tree, enum plan_goal goal, struct comm *comm, int root, int64_t bytes,
               bool keeps_order);

/* Whether an allgather of so many bytes from each rank of one host is cheaper through one of them.
 */
bool plan_allgather_through_root(int size, int64_t bytes_each);

/* The communicator's hosts, if it has several and some of them have several ranks; or else NULL. */
static inline const struct hosts *plan_shared_hosts(struct comm *comm)
{
    const struct hosts *hosts = group_hosts(comm->group);
    return hosts && hosts->widest > 1 ? hosts : NULL;
}

/* Whether blocks of so many bytes should cross the network in bundles. A leader would hold `blocks`
 * of them at most. */
bool plan_bundles(int64_t bytes_each, int64_t blocks);

#endif
