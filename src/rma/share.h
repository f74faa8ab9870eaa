/* Giving the ranks of a communicator on one machine a new piece of shared memory. */
#ifndef RMA_SHARE_H
#define RMA_SHARE_H

#include "check/collective_kind.h"
#include "object/comm.h"

/* Collective. Sets `*memory` to a descriptor of `bytes` of zeros, or to minus an errno value. The
 * code that it returns is that of its collectives. */
int share_memory(enum collective_kind kind, struct comm *comm, int64_t bytes, int *memory);

#endif
