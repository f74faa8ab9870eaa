/* What the kinds of topology share. */
#ifndef TOPO_TOPOLOGY_H
#define TOPO_TOPOLOGY_H

#include "object/comm.h"

/* Zeroed memory for a structure of `bytes` that starts with a topology, and for the neighbours. */
void *topology_new(int kind, size_t bytes, int indegree, int outdegree);

/* Fails unless the communicator has a topology of this kind. */
int topology_check(const struct comm *comm, int kind);

/* Fails unless the argument `name` is an array of `count` ranks below `size`. */
int topology_check_ranks(const char *name, const int *ranks, int count, int size);

/* Copies as many numbers as there are and as fit. */
void topology_copy(int *to, int capacity, const int *from, int count);

#endif
