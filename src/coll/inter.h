/* Collectives on an intercommunicator. They run on its comm_whole, so ranks here are that one's.
 * Each takes a number even if it is empty, since a rank that passes MPI_PROC_NULL cannot know.
 * Within a group they use the ordinary broadcast and reduction, led by the group's first rank. */
#ifndef COLL_INTER_H
#define COLL_INTER_H

#include "coll/engine.h"

struct side {
    int first, count;
};

static inline struct side inter_side(const struct coll *coll, bool is_own)
{
    int boundary = coll->request.comm->second_group;
    return (coll->rank < boundary) == is_own ? (struct side){0, boundary}
                                             : (struct side){boundary, coll->size - boundary};
}

/* As coll_init. `root` is the program's, and MPI_PROC_NULL also stands for a call without one. */
void inter_init(struct coll *coll, enum collective_kind kind, struct comm *comm, int root);

/* As coll_launch. */
int inter_run(struct coll *coll, coll_step *first, enum call_form form, struct request **request);

/* Checks the buffers that the call has, and runs it. */
int inter_launch(struct coll *coll, coll_step *first, enum call_form form,
                 struct request **request);

/* For a step that has started another algorithm: `then` is to follow that one's last step. */
void inter_go_on_with(struct coll *coll, coll_step *then);

static inline bool inter_leads(const struct coll *coll)
{
    return coll->rank == inter_side(coll, true).first;
}

#endif
