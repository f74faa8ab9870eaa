/* Collectives for the library's own use, such as making communicators. Each counts as one
 * collective call on the communicator, and is checked under the name of `kind`. */
#ifndef COLL_COLL_H
#define COLL_COLL_H

#include "check/collective_kind.h"
#include "object/comm.h"

struct request;

extern uint64_t coll_steps; /* ever run */

int coll_barrier(enum collective_kind kind, struct comm *comm);
int coll_allgather_bytes(enum collective_kind kind, const void *mine, void *all, int64_t bytes_each,
                         struct comm *comm);
int coll_bcast_bytes(enum collective_kind kind, void *data, int64_t bytes, int root,
                     struct comm *comm);

/* Replaces each value with the greatest of all ranks'. With a `request` it does not block, and
 * `values` must last until the request completes. */
int coll_max(enum collective_kind kind, uint64_t *values, int count, struct comm *comm,
             struct request **request);

/* For a call that ends a communicator's use. A rank may be in another collective instead. If its
 * error returns, it will come here later, so `call` is repeated until it is not abandoned. Returns
 * the first error. */
int coll_insist(struct comm *comm, int (*call)(void *), void *argument);

/* Keeps the one object that such a request's data lies in alive, for as long as the request. */
void coll_hold(struct request *request, struct object *object);

#endif
