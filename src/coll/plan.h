/* Choosing an algorithm's shape. Only values that are equal on all ranks go into the choice. */
#ifndef COLL_PLAN_H
#define COLL_PLAN_H

#include "coll/tree.h"
#include <stdint.h>

enum plan_goal { PLAN_BROADCAST, PLAN_REDUCE, PLAN_ALLREDUCE };

/* The cheapest tree, rooted at rank 0. */
const struct tree *plan_tree(enum plan_goal goal, int size, int64_t bytes);

/* Whether an allgather of so many bytes from each rank is cheaper through one rank than directly.
 */
bool plan_allgather_through_root(int size, int64_t bytes_each);

#endif
