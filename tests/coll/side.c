/* One rank's send or receive buffer, with guard bytes around it and in its gaps. */
#include "model.h"

/* Further than any shape reaches beyond its extent, in leaves and in bytes. */
enum { REACH = 4, GUARD = 2 * REACH * 16 };

/* Returns the offset of the block's end. */
static MPI_Aint place_block(struct side *side, int index, enum leaf leaf, enum placement placement,
                            MPI_Aint offset)
{
    struct block *block = &side->block[index];
    MPI_Aint extent = (MPI_Aint)block->shape->extent * leaf_extent(leaf);
    block->offset = offset;
    side->counts_c[index] = side->counts[index] = block->leaves / block->shape->leaves;
    side->displs_c[index] = placement == DISPLACED_BY_BYTES ? offset : offset / extent;
    side->displs[index] = (int)side->displs_c[index];
    side->types[index] = shape_datatype(block->shape, leaf);
    return offset + side->counts[index] * extent;
}

/* Displaced blocks are adjacent and in rank order on some calls, and neither on others. */
static MPI_Aint place_blocks(struct side *side, enum leaf leaf, enum placement placement,
                             struct test_random *random)
{
    bool scattered = placement != PACKED && test_random_below(random, 3) > 0;
    int first = scattered ? test_random_below(random, side->blocks) : 0;
    MPI_Aint end = 0, unit = leaf_extent(leaf);
    for (int i = 0; i < side->blocks; i++) {
        if (placement == DISPLACED_BY_BYTES)
            end += unit * 2 * REACH; /* neighbours have different lower bounds */
        else if (scattered)
            end += test_random_below(random, 3) * unit * side->block[0].shape->extent;
        int index = scattered ? (first + side->blocks - i) % side->blocks : i;
        end = place_block(side, index, leaf, placement, end);
    }
    return end;
}

void side_create(struct side *side, enum leaf leaf, enum placement placement,
                 struct test_random *random)
{
    side->counts = test_alloc(side->blocks, sizeof(int));
    side->displs = test_alloc(side->blocks, sizeof(int));
    side->counts_c = test_alloc(side->blocks, sizeof(MPI_Count));
    side->displs_c = test_alloc(side->blocks, sizeof(MPI_Aint));
    side->types = test_alloc(side->blocks, sizeof(MPI_Datatype));
    MPI_Aint end = place_blocks(side, leaf, placement, random);

    side->bytes = GUARD + end + GUARD;
    side->memory = malloc(side->bytes);
    CHECK(side->memory);
    memset(side->memory, UNTOUCHED, side->bytes);
    side->base = side->memory + GUARD;
    side->buffer = end == 0 && test_random_below(random, 2) ? NULL : side->base;
    side->count = side->counts[0];
    side->type = side->types[0];
}

void side_create_garbage(struct side *side, struct test_random *random)
{
    *side = (struct side){.count = -7, .type = MPI_DATATYPE_NULL};
    if (test_random_below(random, 2)) {
        memset((void *)&side->buffer, 0x5a, sizeof(void *));
        memset((void *)&side->type, 0x5a, sizeof(MPI_Datatype));
        side->count = 1 << 30;
    }
}

bool side_is_untouched(const struct side *side)
{
    return !side->memory || (side->memory[0] == UNTOUCHED &&
                             memcmp(side->memory, side->memory + 1, side->bytes - 1) == 0);
}

void side_free(struct side *side)
{
    free(side->memory);
    free(side->counts);
    free(side->displs);
    free(side->counts_c);
    free(side->displs_c);
    free((void *)side->types);
}
