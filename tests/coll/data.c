/* The leaves, datatypes and reductions that random calls draw from. */
#include "model.h"

static const struct {
    MPI_Datatype type;
    int size, extent;
} leaves[LEAVES] = {
    [UCHAR] = {MPI_UNSIGNED_CHAR, 1, 1},
    [USHORT] = {MPI_UNSIGNED_SHORT, 2, 2},
    [INT] = {MPI_INT, 4, 4},
    [UINT64] = {MPI_UINT64_T, 8, 8},
    [DOUBLE] = {MPI_DOUBLE, 8, 8},
    [TWO_INT] = {MPI_2INT, 8, 8},
    [DOUBLE_INT] = {MPI_DOUBLE_INT, 12, 16},
};

static const struct shape shapes[] = {
    {1, {0}, 0, 1},          /* the leaf itself */
    {1, {0}, 0, 2},          /* a gap after each */
    {1, {3}, 3, 1},          /* dense, with a positive lower bound */
    {1, {-2}, -2, 1},        /* dense, with a negative one */
    {2, {0, 1}, 0, 2},       /* contiguous */
    {2, {1, 0}, 0, 2},       /* dense, out of order */
    {2, {2, 4}, 1, 4},       /* gaps, and data that starts above the lower bound */
    {3, {0, 2, 4}, 0, 5},    /* a vector */
    {3, {-3, -2, 0}, -3, 4}, /* gaps, below the buffer's address */
    {4, {0, 1, 3, 4}, 0, 6}, /* two runs */
};

static MPI_Datatype datatypes[LEAVES][LENGTH(shapes)];

int leaf_size(enum leaf leaf)
{
    return leaves[leaf].size;
}

int leaf_extent(enum leaf leaf)
{
    return leaves[leaf].extent;
}

/* A pair's value is in the high half of the model's number, and its index in the low half. */
void leaf_store(enum leaf leaf, uint64_t value, void *place)
{
    switch (leaf) {
    case UCHAR:
        *(uint8_t *)place = (uint8_t)value;
        break;
    case USHORT:
        *(uint16_t *)place = (uint16_t)value;
        break;
    case INT:
        *(uint32_t *)place = (uint32_t)value;
        break;
    case DOUBLE:
        *(double *)place = (double)(int64_t)value;
        break;
    case TWO_INT:
        ((uint32_t *)place)[0] = (uint32_t)(value >> 32);
        ((uint32_t *)place)[1] = (uint32_t)value;
        break;
    case DOUBLE_INT:
        *(double *)place = (double)(value >> 32);
        ((uint32_t *)place)[2] = (uint32_t)value;
        break;
    default:
        *(uint64_t *)place = value;
    }
}

static inline bool take_bytes(void *place, const void *expected, size_t size)
{
    bool same = memcmp(place, expected, size) == 0;
    memset(place, UNTOUCHED, size);
    return same;
}

bool leaf_take(enum leaf leaf, uint64_t value, void *place)
{
    _Alignas(double) unsigned char expected[16];
    leaf_store(leaf, value, expected);
    switch (leaves[leaf].size) { /* constant sizes keep the tests' inner loop free of calls */
    case 1:
        return take_bytes(place, expected, 1);
    case 2:
        return take_bytes(place, expected, 2);
    case 4:
        return take_bytes(place, expected, 4);
    case 8:
        return take_bytes(place, expected, 8);
    default:
        return take_bytes(place, expected, 12);
    }
}

const struct shape *shape_plain(void)
{
    return &shapes[0];
}

const struct shape *shape_pick(struct test_random *random, int grain)
{
    if (test_random_below(random, 3) == 0)
        return shape_plain();
    for (;;) {
        const struct shape *shape = &shapes[test_random_below(random, LENGTH(shapes))];
        if (grain % shape->leaves == 0)
            return shape;
    }
}

MPI_Datatype shape_datatype(const struct shape *shape, enum leaf leaf)
{
    return datatypes[leaf][shape - shapes];
}

static uint64_t sum(uint64_t a, uint64_t b)
{
    return a + b;
}

static uint64_t product(uint64_t a, uint64_t b)
{
    return a * b;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t bit_and(uint64_t a, uint64_t b)
{
    return a & b;
}

static uint64_t bit_or(uint64_t a, uint64_t b)
{
    return a | b;
}

static uint64_t bit_xor(uint64_t a, uint64_t b)
{
    return a ^ b;
}

static uint64_t larger_pair(uint64_t a, uint64_t b)
{
    return a >> 32 == b >> 32 ? smaller(a, b) : larger(a, b);
}

/* Composes two maps x -> (2 high + 1) x + low: associative, and not commutative. */
static uint64_t compose(uint64_t a, uint64_t b)
{
    uint32_t slope_a = (uint32_t)(a >> 32) * 2 + 1, slope_b = (uint32_t)(b >> 32) * 2 + 1;
    return (uint64_t)(slope_a * slope_b / 2) << 32 | (slope_b * (uint32_t)a + (uint32_t)b);
}

static const uint64_t ALL_BITS = UINT64_MAX, MAP_BITS = UINT64_MAX >> 1, PAIR_BITS = 0x3000000ff;

enum { USER_SUM, USER_COMPOSE, USER_COMPOSE_LARGE, USER_OPS };

static struct reduction user_reductions[USER_OPS] = {
    [USER_SUM] = {"a commutative op", MPI_OP_NULL, UINT64, ALL_BITS, sum, true},
    [USER_COMPOSE] = {"a non-commutative op", MPI_OP_NULL, UINT64, MAP_BITS, compose, true},
    [USER_COMPOSE_LARGE] = {"a non-commutative _c op", MPI_OP_NULL, UINT64, MAP_BITS, compose,
                            true},
};

static const struct reduction predefined_reductions[] = {
    {"MPI_SUM", MPI_SUM, INT, 0xfffff, sum, false},
    {"MPI_SUM", MPI_SUM, DOUBLE, 0xffffffff, sum, false},
    {"MPI_SUM", MPI_SUM, USHORT, 0xff, sum, false},
    {"MPI_PROD", MPI_PROD, UINT64, ALL_BITS, product, false},
    {"MPI_MIN", MPI_MIN, DOUBLE, 0xffffffff, smaller, false},
    {"MPI_MAX", MPI_MAX, INT, 0xfffffff, larger, false},
    {"MPI_LAND", MPI_LAND, INT, 1, bit_and, false},
    {"MPI_LOR", MPI_LOR, USHORT, 1, bit_or, false},
    {"MPI_LXOR", MPI_LXOR, INT, 1, bit_xor, false},
    {"MPI_BAND", MPI_BAND, UINT64, ALL_BITS, bit_and, false},
    {"MPI_BOR", MPI_BOR, INT, ALL_BITS, bit_or, false},
    {"MPI_BXOR", MPI_BXOR, UCHAR, ALL_BITS, bit_xor, false},
    {"MPI_MINLOC", MPI_MINLOC, TWO_INT, PAIR_BITS, smaller, false},
    {"MPI_MINLOC", MPI_MINLOC, DOUBLE_INT, PAIR_BITS, smaller, false},
    {"MPI_MAXLOC", MPI_MAXLOC, TWO_INT, PAIR_BITS, larger_pair, false},
    {"MPI_MAXLOC", MPI_MAXLOC, DOUBLE_INT, PAIR_BITS, larger_pair, false},
};

const struct reduction *reduction_pick(struct test_random *random)
{
    if (test_random_below(random, 5) < 2)
        return &user_reductions[test_random_below(random, USER_OPS)];
    return &predefined_reductions[test_random_below(random, LENGTH(predefined_reductions))];
}

static void apply(int op, const uint64_t *in, uint64_t *inout, MPI_Count count, MPI_Datatype type)
{
    int index = 0;
    while (index < LENGTH(shapes) && datatypes[UINT64][index] != type)
        index++;
    CHECK_MSG(index < LENGTH(shapes), "a user op was given a datatype that no call used");
    for (int i = 0; i < count * shapes[index].leaves; i++) {
        MPI_Aint at = shape_position(&shapes[index], i);
        inout[at] = user_reductions[op].combine(in[at], inout[at]);
    }
}

static void user_sum(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(USER_SUM, in, inout, *count, *type);
}

static void user_compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(USER_COMPOSE, in, inout, *count, *type);
}

static void user_compose_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    apply(USER_COMPOSE_LARGE, in, inout, *count, *type);
}

static MPI_Datatype create_datatype(const struct shape *shape, enum leaf leaf)
{
    MPI_Datatype items, type;
    MPI_Aint unit = leaves[leaf].extent;
    MPI_Type_create_indexed_block(shape->leaves, 1, shape->offsets, leaves[leaf].type, &items);
    MPI_Type_create_resized(items, shape->lower_bound * unit, shape->extent * unit, &type);
    MPI_Type_free(&items);
    MPI_Type_commit(&type);
    return type;
}

void data_create(void)
{
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        datatypes[leaf][0] = leaves[leaf].type;
        for (int shape = 1; shape < LENGTH(shapes); shape++)
            datatypes[leaf][shape] = create_datatype(&shapes[shape], leaf);
    }
    MPI_Op_create(user_sum, 1, &user_reductions[USER_SUM].op);
    MPI_Op_create(user_compose, 0, &user_reductions[USER_COMPOSE].op);
    MPI_Op_create_c(user_compose_large, 0, &user_reductions[USER_COMPOSE_LARGE].op);
}

void data_free(void)
{
    for (int leaf = 0; leaf < LEAVES; leaf++)
        for (int shape = 1; shape < LENGTH(shapes); shape++)
            MPI_Type_free(&datatypes[leaf][shape]);
    for (int op = 0; op < USER_OPS; op++)
        MPI_Op_free(&user_reductions[op].op);
}
