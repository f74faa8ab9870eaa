/* The reduction as a step of other collectives. */
#ifndef COLL_REDUCE_H
#define COLL_REDUCE_H

#include "coll/engine.h"

/* Combines as much of the send buffer as has been described. Each segment goes to the receive
 * buffer, or to `take_result`, which finds it at `result`, and its place in `offset` and `bytes`.
 */
void reduce_in_segments(struct coll *coll, coll_step *take_result);

#endif
