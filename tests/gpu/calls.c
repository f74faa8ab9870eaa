/* The arguments of each collective. */
#include "calls.h"
#include "forms.h"

enum { MOST_RANKS = 8 };

/* Blocks lie in reverse order. */
struct layout {
    int even[MOST_RANKS], uneven[MOST_RANKS], places[MOST_RANKS], byte_places[MOST_RANKS];
    MPI_Aint addresses[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
};

struct call call_default(void)
{
    static struct call call = {.memory = DEVICE};
    if (!call.count) {
        MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){test_size()}, (int[]){true}, false, &call.ring);
        call.count = 100;
        call.type = MPI_FLOAT;
        call.op = MPI_SUM;
    }
    return call;
}

#define CALL(Name, Iname, ...) IN_FORM(call->form, Name, Iname, __VA_ARGS__, call->ring)

static void move_rooted(const struct call *call, const struct layout *all, char *out, char *in)
{
    int count = call->count, root = test_size() - 1, own = all->uneven[test_rank()];
    MPI_Datatype type = call->type;
    bool in_place = call->in_place && test_rank() == root;
    void *from = in_place ? MPI_IN_PLACE : out, *to = in_place ? MPI_IN_PLACE : in;
    if (call->kind == BCAST)
        CALL(Bcast, Ibcast, in, count, type, root);
    else if (call->kind == GATHER)
        CALL(Gather, Igather, from, count, type, in, count, type, root);
    else if (call->kind == GATHERV)
        CALL(Gatherv, Igatherv, from, own, type, in, all->uneven, all->places, type, root);
    else if (call->kind == SCATTER)
        CALL(Scatter, Iscatter, out, count, type, to, count, type, root);
    else
        CALL(Scatterv, Iscatterv, out, all->uneven, all->places, type, to, own, type, root);
}

static void move_among_all(const struct call *call, const struct layout *all, void *from, char *in)
{
    int count = call->count, own = all->uneven[test_rank()];
    MPI_Datatype type = call->type;
    if (call->kind == ALLGATHER)
        CALL(Allgather, Iallgather, from, count, type, in, count, type);
    else if (call->kind == ALLGATHERV)
        CALL(Allgatherv, Iallgatherv, from, own, type, in, all->uneven, all->places, type);
    else if (call->kind == ALLTOALL)
        CALL(Alltoall, Ialltoall, from, count, type, in, count, type);
    else if (call->kind == ALLTOALLV)
        CALL(Alltoallv, Ialltoallv, from, all->even, all->places, type, in, all->even, all->places,
             type);
    else
        CALL(Alltoallw, Ialltoallw, from, all->even, all->byte_places, all->types, in, all->even,
             all->byte_places, all->types);
}

static void move_among_neighbors(const struct call *call, const struct layout *all, char *out,
                                 char *in)
{
    int count = call->count;
    MPI_Datatype type = call->type;
    MPI_Aint absolute[2]; /* from MPI_BOTTOM */
    for (int i = 0; i < 2; i++)
        MPI_Get_address(in + all->addresses[i], &absolute[i]);
    if (call->kind == NEIGHBOR_ALLGATHER)
        CALL(Neighbor_allgather, Ineighbor_allgather, out, count, type, in, count, type);
    else if (call->kind == NEIGHBOR_ALLGATHERV)
        CALL(Neighbor_allgatherv, Ineighbor_allgatherv, out, count, type, in, all->even,
             all->places, type);
    else if (call->kind == NEIGHBOR_ALLTOALL)
        CALL(Neighbor_alltoall, Ineighbor_alltoall, out, count, type, in, count, type);
    else if (call->kind == NEIGHBOR_ALLTOALLV)
        CALL(Neighbor_alltoallv, Ineighbor_alltoallv, out, all->even, all->places, type, in,
             all->even, all->places, type);
    else
        CALL(Neighbor_alltoallw, Ineighbor_alltoallw, out, all->even, all->addresses, all->types,
             MPI_BOTTOM, all->even, absolute, all->types);
}

static void reduce(const struct call *call, const struct layout *all, void *from, char *out,
                   char *in)
{
    int count = call->count, root = test_size() - 1;
    MPI_Datatype type = call->type;
    bool is_root = test_rank() == root;
    if (call->kind == REDUCE)
        CALL(Reduce, Ireduce, is_root ? from : out, is_root ? in : NULL, count, type, call->op,
             root);
    else if (call->kind == ALLREDUCE)
        CALL(Allreduce, Iallreduce, from, in, count, type, call->op);
    else if (call->kind == REDUCE_SCATTER_BLOCK)
        CALL(Reduce_scatter_block, Ireduce_scatter_block, from, in, count, type, call->op);
    else if (call->kind == REDUCE_SCATTER)
        CALL(Reduce_scatter, Ireduce_scatter, from, in, all->uneven, type, call->op);
    else if (call->kind == SCAN)
        CALL(Scan, Iscan, from, in, count, type, call->op);
    else
        CALL(Exscan, Iexscan, from, in, count, type, call->op);
}

void call_check(struct call call)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(call.type, &lb, &extent);
    int size = test_size();
    struct layout all = {0};
    for (int i = 0; i < size; i++) {
        all.even[i] = call.count;
        all.uneven[i] = i == EMPTY_RANK ? 0 : call.count / (i + 1);
        all.places[i] = (size - 1 - i) * call.count;
        all.addresses[i] = all.byte_places[i] = all.places[i] * (int)extent;
        all.types[i] = call.type;
    }
    bool has_one_block =
        call.kind == BCAST || call.kind == REDUCE || call.kind == ALLREDUCE || call.kind >= SCAN;
    size_t bytes = (has_one_block ? 1 : size) * (call.count * extent);
    struct buffer out = buffer_new(call.memory, bytes), in = buffer_new(call.memory, bytes);
    for (int side = 0; side < SIDES; side++) {
        void *from = call.in_place ? MPI_IN_PLACE : out.at[side];
        if (call.kind < ALLGATHER)
            move_rooted(&call, &all, out.at[side], in.at[side]);
        else if (call.kind < NEIGHBOR_ALLGATHER)
            move_among_all(&call, &all, from, in.at[side]);
        else if (call.kind < FIRST_REDUCTION)
            move_among_neighbors(&call, &all, out.at[side], in.at[side]);
        else
            reduce(&call, &all, from, out.at[side], in.at[side]);
    }
    BUFFER_FINISH(out);
    BUFFER_FINISH(in);
}
