/* The two ways to make a communicator that the other constructors build on. Each is one collective
 * call on `comm`, checked under the name of `kind`, and gives NULL to a rank that is left out. */
#ifndef CONSTRUCT_CONSTRUCT_H
#define CONSTRUCT_CONSTRUCT_H

#include "check/collective_kind.h"
#include "object/comm.h"

/* A communicator of the first `size` ranks, in their order. */
int construct_prefix(enum collective_kind kind, struct comm *comm, int size, struct comm **newcomm);

/* As MPI_Comm_split. */
int construct_split(enum collective_kind kind, struct comm *comm, int color, int key,
                    struct comm **newcomm);

/* A communicator of `group`, which has this process, with the error handler of `parent`. */
static inline struct comm *construct_child(const struct comm *parent, struct group *group,
                                           uint64_t context)
{
    return comm_new(group, context, parent->object.errhandler);
}

#endif
