/* A walk over the contiguous runs of any number of a type's items, from any packed offset. */
#ifndef DATATYPE_RUNS_H
#define DATATYPE_RUNS_H

#include "datatype/datatype.h"

/* The offset counts from the buffer's address, as in the type map. */
struct run {
    int64_t offset, bytes;
};

/* Holds no memory, and may be copied or dropped at any point. */
struct run_walk {
    const struct datatype *type;
    int64_t packed, end; /* the packed bytes still to come, starting with `run` */
    struct run run;
    int64_t turns, stride, size; /* the further runs of the innermost loop */
    const struct body *body;     /* the innermost body, if any, with its offset and entry */
    int64_t origin, entry;
};

/* Over `bytes` of the packed form, after the first `offset`. */
struct run_walk runs_walk(const struct datatype *type, int64_t offset, int64_t bytes);

/* Returns false at the end. Runs come in packed order, never empty, with neighbours merged. */
bool runs_next(struct run_walk *walk, struct run *run);

/* `count` runs of `bytes` each, `stride` apart. The stride of a single one is 0. */
struct stripe {
    int64_t offset, bytes, count, stride;
};

/* As runs_next, but takes a whole regular stretch in one step, and merges no neighbours. */
bool runs_next_stripe(struct run_walk *walk, struct stripe *stripe);

/* Where one packed byte lies. The type is not empty. */
int64_t runs_offset_of(const struct datatype *type, int64_t packed);

#endif
