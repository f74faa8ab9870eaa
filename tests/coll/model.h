/* Random collective calls, each compared with a serial model.
 *
 * Data is a sequence of leaves (predefined types). The value of a leaf is a hash of its sender,
 * its receiver and its position, so every rank can work out any result without communicating. */
#ifndef TUTTI_TEST_COLL_MODEL_H
#define TUTTI_TEST_COLL_MODEL_H

#include "test.h"

enum { MAX_RANKS = 64, MAX_GRAIN = 4, MAX_BATCH = 4, RANDOM = -1 };

/* data.c: leaves, the datatypes built from them, and reductions. */

enum leaf { UCHAR, USHORT, INT, UINT64, DOUBLE, TWO_INT, DOUBLE_INT, LEAVES };

/* A datatype's layout, in units of its leaf's extent. */
struct shape {
    int leaves, offsets[MAX_GRAIN], lower_bound, extent;
};

struct reduction {
    const char *name;
    MPI_Op op;
    enum leaf leaf;
    uint64_t input_mask;
    uint64_t (*combine)(uint64_t lower_rank, uint64_t higher_rank);
    bool user_defined;
};

void data_create(void);
void data_free(void);
int leaf_size(enum leaf leaf);
int leaf_extent(enum leaf leaf);
void leaf_store(enum leaf leaf, uint64_t value, void *place);
/* Whether the leaf holds the value; then overwrites it with UNTOUCHED. */
bool leaf_take(enum leaf leaf, uint64_t value, void *place);
/* A shape whose number of leaves divides the grain. */
const struct shape *shape_pick(struct test_random *random, int grain);
const struct shape *shape_plain(void);
MPI_Datatype shape_datatype(const struct shape *shape, enum leaf leaf);
const struct reduction *reduction_pick(struct test_random *random);

static inline MPI_Aint shape_position(const struct shape *shape, int index)
{
    if (shape->leaves == 1)
        return (MPI_Aint)index * shape->extent + shape->offsets[0];
    return (MPI_Aint)(index / shape->leaves) * shape->extent +
           shape->offsets[index % shape->leaves];
}

/* side.c: one rank's send or receive buffer, and the arguments that describe it. */

enum { UNTOUCHED = 0xa5 };

struct block {
    const struct shape *shape;
    int leaves;
    MPI_Aint offset; /* in bytes */
};

enum placement { PACKED, DISPLACED_BY_EXTENTS, DISPLACED_BY_BYTES };

struct side {
    int blocks; /* 0 where the arguments are not significant */
    struct block block[MAX_RANKS];
    unsigned char *memory, *base;
    size_t bytes;

    void *buffer;
    int count, *counts, *displs;
    MPI_Count *counts_c;
    MPI_Aint *displs_c;
    MPI_Datatype type, *types;
};

/* Places and allocates the blocks, whose shapes and lengths the caller has set. */
void side_create(struct side *side, enum leaf leaf, enum placement placement,
                 struct test_random *random);
void side_create_garbage(struct side *side, struct test_random *random);
bool side_is_untouched(const struct side *side);
void side_free(struct side *side);

/* model.c: what a call must do. */

enum kind {
    BARRIER,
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
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    KINDS
};

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* What a test fixes about a call. The rest is drawn at random. */
struct plan {
    enum kind kind;
    MPI_Comm comm;
    int bytes;      /* in each block, rounded down to whole items, */
    int more_items; /* plus these */
    int root, form; /* or RANDOM */
};

struct call {
    struct plan plan;
    int number, rank, size;
    bool large_counts, in_place;
    enum leaf leaf;
    const struct reduction *reduction;
    int grain, items; /* a block has items * grain leaves */
    bool uneven;      /* whether the blocks of a v or w form differ in length */
    uint64_t length_seed, value_seed;
    struct side send, receive;
    MPI_Request request;
};

bool kind_is_rooted(enum kind kind);
bool kind_has_block_per_rank(enum kind kind);
void call_create(struct call *call, struct plan plan);
void call_write_input(struct call *call);
void call_check_output(struct call *call);
void call_free(struct call *call);

/* issue.c: making the calls. */

/* Runs up to MAX_BATCH calls at once and checks them. */
void batch_run(const struct plan *plans, int count);

#endif
