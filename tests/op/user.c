/* A program's own operations: operand order, layouts, alignment, handles and errors.
 * ranks: alone 3
 * label: property
 */
#include "test.h"
#include <limits.h>
#include <stddef.h>

/* The map x -> scale * x + shift. Composing them does not commute. */
struct map {
    _Alignas(32) uint32_t scale;
    uint32_t unsent;
    uint64_t shift;
};

static MPI_Aint item_step; /* negative if the items lie backwards */

static struct map then(struct map first, struct map second)
{
    return (struct map){.scale = first.scale * second.scale,
                        .shift = (uint32_t)(first.shift * second.scale + second.shift)};
}

/* It spoils its input, which must not reach the send buffer. */
static void compose_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    MPI_Aint lb, extent;
    CHECK_OK(MPI_Type_get_extent(*type, &lb, &extent));
    CHECK_EQ(extent, item_step * (MPI_Aint)sizeof(struct map));
    CHECK((uintptr_t)in % _Alignof(struct map) == 0 &&
          (uintptr_t)inout % _Alignof(struct map) == 0);
    struct map *a = in, *b = inout;
    for (MPI_Count i = 0; i < *count; i++, a += item_step, b += item_step) {
        *b = then(*a, *b);
        *a = (struct map){0};
    }
}

static void compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    compose_c(in, inout, &(MPI_Count){*count}, type);
}

static struct map map_of(int rank, int index)
{
    uint64_t bits = test_mix(test_seed() + rank * 1000003 + index);
    return (struct map){(uint32_t)bits | 1, 77, bits >> 32};
}

static MPI_Datatype map_type(bool dense)
{
    MPI_Datatype members, type;
    if (dense)
        MPI_Type_contiguous(sizeof(struct map), MPI_BYTE, &members);
    else
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){offsetof(struct map, shift), 0},
                               (MPI_Datatype[]){MPI_UINT64_T, MPI_UINT32_T}, &members);
    MPI_Type_create_resized(members, 0, item_step * (MPI_Aint)sizeof(struct map), &type);
    MPI_Type_free(&members);
    MPI_Type_commit(&type);
    return type;
}

/* The type and the operation are freed while the reduction is under way. */
static void check_allreduce(int count, bool dense, bool large)
{
    static struct map mine[5000], all[LENGTH(mine)];
    for (int i = 0; i < count; i++)
        mine[i] = all[i] = map_of(test_rank(), i);
    MPI_Datatype type = map_type(dense);
    MPI_Op op;
    CHECK_OK(large ? MPI_Op_create_c(compose_c, 0, &op) : MPI_Op_create(compose, 0, &op));
    MPI_Request request;
    int first = item_step < 0 ? count - 1 : 0;
    CHECK_OK(MPI_Iallreduce(mine + first, all + first, count, type, op, MPI_COMM_WORLD, &request));
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    CHECK(op == MPI_OP_NULL);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int i = 0; i < count; i++) {
        struct map expected = map_of(0, i);
        for (int rank = 1; rank < test_size(); rank++)
            expected = then(expected, map_of(rank, i));
        CHECK(all[i].scale == expected.scale && all[i].shift == expected.shift);
        CHECK(dense || all[i].unsent == 77);
        CHECK_EQ(mine[i].scale, map_of(test_rank(), i).scale);
    }
}

static void reduce_local(void)
{
    item_step = 1;
    MPI_Datatype type = map_type(false);
    MPI_Op op;
    int commute;
    MPI_Op_create(compose, 0, &op);
    MPI_Op_commutative(op, &commute);
    CHECK_EQ(commute, 0);
    MPI_Op_commutative(MPI_MAXLOC, &commute);
    CHECK_EQ(commute, 1);
    struct map in = {2, 0, 3}, inout = {5, 0, 7};
    CHECK_OK(MPI_Reduce_local(&in, &inout, 1, type, op));
    CHECK(inout.scale == 10 && inout.shift == 22);

    CHECK_ERROR(MPI_Reduce_local(&in, &in, 1, type, op), MPI_ERR_BUFFER, "inbuf=");
    CHECK_ERROR(MPI_Reduce_local(MPI_IN_PLACE, &in, 1, type, op), MPI_ERR_BUFFER,
                "inbuf=MPI_IN_PLACE");
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, type, MPI_SUM), MPI_ERR_OP,
                "op=MPI_SUM is not defined on datatype=resized(12 bytes)");
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, type, MPI_OP_NULL), MPI_ERR_OP, "op=MPI_OP_NULL");
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP, "op=MPI_SUM");
    CHECK_ERROR(MPI_Op_create(NULL, 1, &op), MPI_ERR_ARG, "user_fn=NULL");
}

static void count_items(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)type;
    CHECK(*count > 0);
    *(int64_t *)inout += *count;
}

/* With an extent of zero, any number of items fit in one variable. */
static void more_items_than_an_int_holds(void)
{
    MPI_Datatype type;
    MPI_Op op;
    MPI_Type_create_resized(MPI_INT64_T, 0, 0, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(count_items, 1, &op);
    int64_t in = 0, total = 0;
    CHECK_OK(MPI_Reduce_local_c(&in, &total, 3LL * INT_MAX + 5, type, op));
    CHECK_EQ(total, 3LL * INT_MAX + 5);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_errors_return();
    static const int counts[] = {1, 7, 100, 5000};
    for (int i = 0; i < 8 * LENGTH(counts); i++) {
        item_step = i & 4 ? -1 : 1;
        check_allreduce(counts[i / 8], i & 1, i & 2);
    }
    reduce_local();
    more_items_than_an_int_holds();
    MPI_Finalize();
}
