/* The other processes that this one knows of. */
#ifndef OBJECT_PEER_H
#define OBJECT_PEER_H

#include <stdint.h>

/* A process, by a number of this process's own. The ranks of its own job come first, so there the
 * number is the rank in MPI_COMM_WORLD. */
typedef int32_t peer_id;

#endif
