/* The algorithms from which the operations are made. Each is called as engine.h says, and its name
 * and cost stand above its definition. There p is the number of ranks, h that of hosts, and n the
 * bytes of a vector. Data, and any `struct blocks`, must last until `then` runs.
 *
 * An algorithm on blocks describes them itself (coll_describe). One on a vector sends it under the
 * caller's description. */
#ifndef COLL_ALGORITHM_ALGORITHM_H
#define COLL_ALGORITHM_ALGORITHM_H

#include "coll/message.h"
#include "coll/vector.h"

/* The members of a level, but for this rank, each get or give their own block. These are parts of
 * one round, and name no next step. */
void linear_send(struct coll *coll, struct level level, const struct blocks *blocks);
void linear_receive(struct coll *coll, struct level level, const struct blocks *blocks);

/* `all` counts only on the root. Here and below, `own` may be this rank's block in it. */
void linear_gather(struct coll *coll, struct span own, const struct blocks *all, int root,
                   coll_step *then);
void linear_scatter(struct coll *coll, const struct blocks *all, struct span own, int root,
                    coll_step *then);

/* `own` goes to the receivers, and `all` takes a block from each of the senders. */
void direct_allgather(struct coll *coll, struct span own, struct level receivers,
                      const struct blocks *all, struct level senders, coll_step *then);

/* Each block is at its rank already. The vector must last until `then` runs. */
void bruck_allgather(struct coll *coll, const struct vector *all, coll_step *then);

/* Of `count` places, those whose sum is the pairing's number are partners. */
static inline int partner_in(int pairing, int place, int count)
{
    return pairing - place + (pairing < place ? count : 0);
}

/* In place if the two buffers are one structure. `comm` is the call's communicator, or the
 * intercommunicator between whose groups the blocks go. */
void pairwise_alltoall(struct coll *coll, const struct comm *comm, const struct blocks *send,
                       const struct blocks *receive, coll_step *then);

/* The same across hosts. It leaves out the blocks for others that have up to `skipped` bytes. */
void paced_alltoall(struct coll *coll, struct comm *comm, const struct blocks *send,
                    const struct blocks *receive, int64_t skipped, coll_step *then);

/* `group` is the call's communicator, or the intercommunicator whose local group is meant. The root
 * is a rank of that. */
void knomial_bcast(struct coll *coll, struct comm *group, int root, struct span data,
                   coll_step *then);
void binomial_bcast(struct coll *coll, int root, struct span data, coll_step *then);

/* To the levels that this rank leads in a tree, which are those below `stride`. */
void knomial_send_down(struct coll *coll, const struct tree *tree, int stride, struct span data);

/* The root, or with ALL_RANKS each rank, keeps as much of the result as `kept` holds, from its byte
 * `kept_from` on. `kept` may start where the operand does. */
enum { ALL_RANKS = -1 };
void knomial_reduce(struct coll *coll, struct comm *group, int root, struct span operand,
                    struct span kept, int64_t kept_from, coll_step *then);

/* On packed data. The level's leader gets the result, or all members do, but each needs room. */
void rabenseifner_reduce(struct coll *coll, const struct level *level, struct span operand,
                         char *result, bool is_for_all, coll_step *then);

/* `operands` lie end to end, and apart from the result. */
void direct_reduce_scatter(struct coll *coll, const struct blocks *operands, struct span result,
                           coll_step *then);
void halving_reduce_scatter(struct coll *coll, const struct blocks *operands, struct span result,
                            coll_step *then);

/* A scan of packed data among the members of a level. The first member gets no result. */
struct level_scan {
    struct level level;
    const char *operand; /* it may be either result */
    int64_t bytes;
    bool wants_exclusive;
    int first_inclusive;         /* the first member that wants its inclusive result */
    char *inclusive, *exclusive; /* other members need `inclusive` too, to work in */
};

/* These give the same bits. `scan` must last until `then` runs. */
void doubling_scan(struct coll *coll, const struct level_scan *scan, coll_step *then);
void transposed_scan(struct coll *coll, const struct level_scan *scan, coll_step *then);

/* How many steps they take on every member. */
int doubling_scan_steps(int members);
enum { TRANSPOSED_SCAN_STEPS = 2 };

/* `result` is empty on a rank that gets none, and may start where the operand does. */
void hierarchical_scan(struct coll *coll, struct span operand, struct span result,
                       bool is_exclusive, coll_step *then);

/* Leaves `*flag` true only if it is true on all members. */
void dissemination_and(struct coll *coll, struct level level, bool *flag, coll_step *then);

/* Between the groups of an intercommunicator. The `own` blocks of `local_senders` ranks of this
 * group reach all of the other, and `all` takes those of `remote_senders`. */
void inter_allgather(struct coll *coll, struct span own, int local_senders,
                     const struct blocks *all, struct level remote_senders, coll_step *then);

/* Reduces the local group's operands and sends the result to `target`. This group's first rank
 * receives `answer` from there meanwhile, unless that is empty. */
void inter_reduce(struct coll *coll, struct span operand, int target, struct span answer,
                  coll_step *then);

/* Any reduction of a struct coll_call on one host, or a reduce or allreduce on several, on GPUs. It
 * needs a GPU from device_reduce_gpu on every rank, and clears `*is_done` on all of them if some
 * rank cannot take part after all. */
struct gpu *device_reduce_gpu(const struct coll *coll);
void device_reduce(struct coll *coll, bool *is_done, coll_step *then);

#endif
