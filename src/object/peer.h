/* The other processes that this one knows of. */
#ifndef OBJECT_PEER_H
#define OBJECT_PEER_H

#include <stdbool.h>
#include <stdint.h>

/* A process, by a number of this process's own. The ranks of its own job come first, so there the
 * number is the rank in MPI_COMM_WORLD. */
typedef int32_t peer_id;

/* Whether the two of us can share memory. A job does not span machines yet. */
static inline bool peer_is_on_this_machine(peer_id peer)
{
    (void)peer;
    return true;
}

#endif
