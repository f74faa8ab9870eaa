/* The algorithms for long data on several hosts. They keep every link busy in both directions, and
 * take their bytes' time plus that of filling the pipeline.
 *
 * Pieces of the data take turns among the hosts (route.h), so each is a reduce-scatter, an
 * allgather or both: direct among up to ROW_WIDTH hosts, and by halving and doubling above that. A
 * rank has O(ROW_WIDTH + log h) peers on other hosts. The bytes on the busiest link are:
 *
 *   broadcast, reduce, and skewed blocks    n
 *   allgather, reduce-scatter               n (h - 1) / h
 *   allreduce                               twice that
 *
 * They are called as algorithm/algorithm.h says. */
#ifndef COLL_PIPELINED_PIPELINED_H
#define COLL_PIPELINED_PIPELINED_H

#include "coll/engine.h"
#include "coll/vector.h"
#include "transport/transport.h"

bool pipelined_pays_across(struct comm *comm, int64_t bytes);

/* Whether a vector of that length is better pipelined than sent through a tree. */
static ALWAYS_INLINE bool pipelined_pays(struct comm *comm, int64_t bytes)
{
    return UNLIKELY(bytes > EAGER_BYTES) && pipelined_pays_across(comm, bytes);
}

/* The same for blocks, each host's of which travel apart. */
bool pipelined_pays_for_blocks(struct comm *comm, const struct vector *blocks);

void pipelined_bcast(struct coll *coll, int root, struct span data, coll_step *then);

/* Each block is at its rank already. */
void pipelined_allgather(struct coll *coll, const struct vector *all, coll_step *then);

void pipelined_reduce(struct coll *coll, int root, struct span operand, struct span result,
                      coll_step *then);

/* A rank keeps as much of the result as `kept` holds, from its byte `kept_from` on. Only if that is
 * 0 may `kept` start where the operand does. */
void pipelined_allreduce(struct coll *coll, struct span operand, struct span kept,
                         int64_t kept_from, coll_step *then);

/* Among the ranks that have this rank's place on each host, in place. The result is for all of
 * them, or for the one on `root_host` unless that is NOBODY. */
void pipelined_reduce_in_lane(struct coll *coll, int root_host, struct span data, coll_step *then);

/* The result lies apart from the operands. */
void pipelined_reduce_scatter(struct coll *coll, const struct vector *operands, struct span result,
                              coll_step *then);

/* Between the groups of an intercommunicator. Pieces cross from each of one group's hosts to each
 * of the other's. The root is a rank of the call's communicator, and passes its one buffer. */
void pipelined_inter_bcast(struct coll *coll, int root, struct span data, coll_step *then);
void pipelined_inter_reduce(struct coll *coll, int root, struct span data, coll_step *then);
void pipelined_inter_allreduce(struct coll *coll, struct span operand, struct span result,
                               coll_step *then);
void pipelined_inter_reduce_scatter(struct coll *coll, const struct blocks *operands,
                                    struct span result, coll_step *then);

#endif
