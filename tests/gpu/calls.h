/* Making any collective call on both sides of two buffers. */
#ifndef TEST_GPU_CALLS_H
#define TEST_GPU_CALLS_H

#include "buffer.h"

enum kind {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLGATHERV,
    NEIGHBOR_ALLTOALL,
    NEIGHBOR_ALLTOALLV,
    NEIGHBOR_ALLTOALLW,
    REDUCE,
    FIRST_REDUCTION = REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    KINDS
};

enum { CALL_FORMS = 3 };
enum { EMPTY_RANK = 2 }; /* whose block is empty in the v forms */

struct call {
    enum kind kind;
    int form;      /* as in forms.h */
    bool in_place; /* where the call allows that */
    enum memory memory;
    int count; /* of each block, or of the longest */
    MPI_Datatype type;
    MPI_Op op;
    MPI_Comm ring;
};

struct call call_default(void);
void call_check(struct call call);

#endif
