/* Random datatypes from every constructor, each with its model. */
#include "contents.h"
#include "model.h"

enum { MOST_ELEMENTS = 3000, MOST_DIMENSIONS = 3 };

enum { SHORT, INT, DOUBLE };

static const struct basic basics[] = {
    [SHORT] = {MPI_SHORT, 2, 'i', 1},
    [INT] = {MPI_INT, 4, 'i', 1},
    [DOUBLE] = {MPI_DOUBLE, 8, 'r', 1},
    {MPI_CHAR, 1, 'i', 1},
    {MPI_UNSIGNED, 4, 'i', 1},
    {MPI_LOGICAL, 4, 'i', 1},
    {MPI_INT64_T, 8, 'i', 1},
    {MPI_FLOAT, 4, 'r', 1},
    {MPI_REAL8, 8, 'r', 1},
    {MPI_COMPLEX, 8, 'r', 2},
    {MPI_C_DOUBLE_COMPLEX, 16, 'r', 2},
    {MPI_REAL16, 16, 'r', 1},
};

/* A type in the making. */
struct draft {
    struct test_random *random;
    struct contents contents;
    struct model model, old;
    int room; /* for how many items of the old type */
};

static struct model random_type(struct test_random *random, int depth, int most_elements);

static int between(struct draft *draft, int low, int high)
{
    return test_random_between(draft->random, low, high);
}

static bool one_in(struct draft *draft, int chances)
{
    return between(draft, 1, chances) == 1;
}

/* Seldom 0. Takes its share of the room. */
static int some(struct draft *draft, int most)
{
    most = most < draft->room ? most : draft->room;
    int count = 1 + test_random_log_uniform(draft->random, most - 1);
    draft->room /= count;
    return one_in(draft, 50) ? 0 : count;
}

static int gap(struct draft *draft)
{
    return one_in(draft, 3) ? 0 : between(draft, 1, one_in(draft, 8) ? 20 : 3);
}

static void add_int(struct draft *draft, int value)
{
    draft->contents.integers[draft->contents.integer_count++] = value;
}

static void add_number(struct draft *draft, int64_t value, bool is_address)
{
    struct contents *contents = &draft->contents;
    if (contents->large)
        contents->counts[contents->large_count++] = value;
    else if (is_address)
        contents->addresses[contents->address_count++] = value;
    else
        add_int(draft, (int)value);
}

static void resize(struct model *model, int64_t lb, int64_t extent)
{
    model->resized = true;
    model->lower_marker = lb;
    model->upper_marker = lb + extent;
}

static void draft_vector(struct draft *draft, bool in_bytes)
{
    int count = some(draft, 200), length = some(draft, 20);
    int64_t extent = draft->old.extent;
    int64_t stride = (in_bytes ? length * extent : length) + (one_in(draft, 30) ? -1 : gap(draft));
    stride *= one_in(draft, 6) ? -1 : 1;
    add_number(draft, count, false);
    add_number(draft, length, false);
    add_number(draft, stride, in_bytes);
    for (int i = 0; i < count; i++)
        model_add_items(&draft->model, &draft->old, i * stride * (in_bytes ? 1 : extent), length);
}

/* Lists are regular, regular in stretches, or irregular, since each kind is compiled its own way.
 */
static void draft_indexed(struct draft *draft, bool in_bytes, bool one_length)
{
    int count = some(draft, MOST_BLOCKS), longest = some(draft, 20), lengths[MOST_BLOCKS];
    int period = one_in(draft, 2) ? 1 : between(draft, 2, 12), usual_gap = gap(draft);
    bool irregular = one_in(draft, 2), backwards = one_in(draft, 6);
    add_number(draft, count, false);
    if (one_length)
        add_number(draft, longest, false);
    for (int i = 0; i < count; i++) {
        lengths[i] = irregular && !one_length ? between(draft, 0, longest) : longest;
        if (!one_length)
            add_number(draft, lengths[i], false);
    }
    int64_t extent = draft->old.extent, next = between(draft, -5, 5);
    for (int i = 0; i < count; i++) {
        int64_t width = lengths[i] * (in_bytes ? extent : 1), at = backwards ? -next - width : next;
        add_number(draft, at, in_bytes);
        model_add_items(&draft->model, &draft->old, at * (in_bytes ? 1 : extent), lengths[i]);
        next += width + (irregular ? gap(draft) : usual_gap + (i % period == period - 1));
    }
}

static void draft_struct(struct draft *draft, int depth, int most_elements, struct model *members)
{
    draft->room = most_elements;
    int count = some(draft, one_in(draft, 4) ? 24 : 5), lengths[MOST_BLOCKS];
    add_number(draft, count, false);
    for (int i = 0; i < count; i++) {
        lengths[i] = one_in(draft, 2) ? 1 : between(draft, 0, 4);
        add_number(draft, lengths[i], false);
    }
    int64_t next = between(draft, -9, 9);
    for (int i = 0; i < count; i++) {
        struct model *member = &members[draft->contents.type_count++];
        *member = random_type(draft->random, between(draft, 0, depth - 1),
                              draft->room / (lengths[i] + 1) + 1);
        add_number(draft, next - member->true_lb, true);
        model_add_items(&draft->model, member, next - member->true_lb, lengths[i]);
        next += lengths[i] * member->extent + gap(draft);
    }
}

/* An array of which a type has the items whose every index is `chosen`. */
struct array {
    int dimensions, order, sizes[MOST_DIMENSIONS];
    bool chosen[MOST_DIMENSIONS][32];
};

static struct array random_array(struct draft *draft)
{
    struct array array = {.dimensions = between(draft, 1, MOST_DIMENSIONS)};
    array.order = one_in(draft, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int d = 0; d < array.dimensions; d++)
        array.sizes[d] = some(draft, 20) + 1;
    return array;
}

static void finish_array(struct draft *draft, const struct array *array)
{
    add_int(draft, array->order);
    int items = 1;
    for (int d = 0; d < array->dimensions; d++)
        items *= array->sizes[d];
    for (int item = 0; item < items; item++) {
        bool chosen = true;
        for (int level = 0, rest = item; level < array->dimensions; level++) {
            int d = array->order == MPI_ORDER_C ? array->dimensions - 1 - level : level;
            chosen &= array->chosen[d][rest % array->sizes[d]];
            rest /= array->sizes[d];
        }
        model_add_items(&draft->model, &draft->old, item * draft->old.extent, chosen);
    }
    resize(&draft->model, 0, items * draft->old.extent);
}

static void draft_subarray(struct draft *draft)
{
    struct array array = random_array(draft);
    int subsizes[MOST_DIMENSIONS] = {0};
    add_int(draft, array.dimensions);
    for (int d = 0; d < array.dimensions; d++)
        add_number(draft, array.sizes[d], false);
    for (int d = 0; d < array.dimensions; d++)
        add_number(draft, subsizes[d] = between(draft, 1, array.sizes[d]), false);
    for (int d = 0; d < array.dimensions; d++) {
        int start = between(draft, 0, array.sizes[d] - subsizes[d]);
        add_number(draft, start, false);
        memset(&array.chosen[d][start], true, subsizes[d]);
    }
    finish_array(draft, &array);
}

static void draft_darray(struct draft *draft)
{
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct array array = random_array(draft);
    int size = 1, rank = 0, lists[3][MOST_DIMENSIONS] = {0};
    for (int d = 0; d < array.dimensions; d++) {
        int kind = kinds[between(draft, 0, 2)];
        int processes = kind == MPI_DISTRIBUTE_NONE ? 1 : between(draft, 1, 3);
        int me = between(draft, 0, processes - 1), extra = between(draft, 0, 2);
        int block =
            kind == MPI_DISTRIBUTE_CYCLIC ? 1 : (array.sizes[d] + processes - 1) / processes;
        lists[0][d] = kind;
        lists[1][d] = extra ? block + extra : MPI_DISTRIBUTE_DFLT_DARG;
        lists[2][d] = processes;
        for (int i = 0; i < array.sizes[d]; i++)
            array.chosen[d][i] = i / (block + extra) % processes == me;
        size *= processes;
        rank = rank * processes + me;
    }
    add_int(draft, size);
    add_int(draft, rank);
    add_int(draft, array.dimensions);
    for (int d = 0; d < array.dimensions; d++)
        add_number(draft, array.sizes[d], false);
    for (int i = 0; i < 3 * array.dimensions; i++)
        add_int(draft, lists[i / array.dimensions][i % array.dimensions]);
    finish_array(draft, &array);
}

/* Some extents are one element's, so that items interleave as in a transpose. */
static void draft_resized(struct draft *draft)
{
    const struct model *old = &draft->old;
    int64_t lb = old->true_lb - gap(draft), extent = old->true_extent + gap(draft);
    if (old->length && one_in(draft, 4))
        extent = old->elements[0].basic->size;
    extent *= one_in(draft, 10) ? -1 : 1;
    add_number(draft, lb, true);
    add_number(draft, extent, true);
    model_add_items(&draft->model, old, 0, 1);
    resize(&draft->model, lb, extent);
}

static void draft_from_one_type(struct draft *draft)
{
    int combiner = draft->contents.combiner;
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED ||
                    combiner == MPI_COMBINER_HINDEXED_BLOCK;
    if (combiner == MPI_COMBINER_DUP) {
        model_add_items(&draft->model, &draft->old, 0, 1);
    } else if (combiner == MPI_COMBINER_CONTIGUOUS) {
        int count = some(draft, 40);
        add_number(draft, count, false);
        model_add_items(&draft->model, &draft->old, 0, count);
    } else if (combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR) {
        draft_vector(draft, in_bytes);
    } else if (combiner == MPI_COMBINER_SUBARRAY) {
        draft_subarray(draft);
    } else if (combiner == MPI_COMBINER_DARRAY) {
        draft_darray(draft);
    } else if (combiner == MPI_COMBINER_RESIZED) {
        draft_resized(draft);
    } else {
        draft_indexed(draft, in_bytes,
                      combiner != MPI_COMBINER_INDEXED && combiner != MPI_COMBINER_HINDEXED);
    }
}

static struct model random_named(struct test_random *random)
{
    int choice = test_random_below(random, LENGTH(basics) + 2);
    struct model model = {0};
    if (choice < LENGTH(basics)) {
        model.handle = basics[choice].handle;
        model_add_element(&model, 0, &basics[choice]);
    } else {
        bool is_short = choice == LENGTH(basics);
        model.handle = is_short ? MPI_SHORT_INT : MPI_DOUBLE_INT;
        model_add_element(&model, 0, &basics[is_short ? SHORT : DOUBLE]);
        model_add_element(&model, is_short ? 4 : 8, &basics[INT]);
    }
    model_measure(&model);
    return model;
}

/* The old types are freed at once, which must leave the new one whole. */
static struct model random_type(struct test_random *random, int depth, int most_elements)
{
    static const int combiners[] = {
        MPI_COMBINER_DUP,      MPI_COMBINER_CONTIGUOUS,    MPI_COMBINER_VECTOR,
        MPI_COMBINER_HVECTOR,  MPI_COMBINER_INDEXED,       MPI_COMBINER_HINDEXED,
        MPI_COMBINER_STRUCT,   MPI_COMBINER_INDEXED_BLOCK, MPI_COMBINER_HINDEXED_BLOCK,
        MPI_COMBINER_STRUCT,   MPI_COMBINER_STRUCT,        MPI_COMBINER_RESIZED,
        MPI_COMBINER_SUBARRAY, MPI_COMBINER_DARRAY,
    };
    if (depth == 0)
        return random_named(random);
    struct draft draft = {.random = random};
    struct contents *contents = &draft.contents;
    struct model olds[MOST_BLOCKS] = {0};
    contents->combiner = combiners[between(&draft, 0, LENGTH(combiners) - 1)];
    contents->large = contents->combiner != MPI_COMBINER_DUP && one_in(&draft, 3);
    if (contents->combiner == MPI_COMBINER_STRUCT) {
        draft_struct(&draft, depth, most_elements, olds);
    } else {
        draft.old = random_type(random, depth - 1, most_elements / between(&draft, 1, 8) + 1);
        draft.room = most_elements / (draft.old.length + 1) + 1;
        olds[contents->type_count++] = draft.old;
        draft_from_one_type(&draft);
    }
    for (int i = 0; i < contents->type_count; i++)
        contents->types[i] = olds[i].handle;
    draft.model.handle = contents_construct(contents);
    for (int i = 0; i < contents->type_count; i++)
        model_free(&olds[i]);
    if (contents->combiner != MPI_COMBINER_STRUCT)
        draft.model.padding = draft.old.extent - draft.old.true_extent;
    model_measure(&draft.model);
    return draft.model;
}

struct model model_random(struct test_random *random)
{
    for (;;) {
        struct model model = random_type(random, test_random_between(random, 1, 5), MOST_ELEMENTS);
        CHECK_OK(MPI_Type_commit(&model.handle));
        if (model.true_extent < 1 << 21)
            return model;
        model_free(&model);
    }
}

struct model model_scattered(struct test_random *random, const struct model *other, int items)
{
    int count = items * other->length, gap_odds = 1 << test_random_below(random, 8);
    int *lengths = test_alloc(count, sizeof *lengths);
    MPI_Aint *offsets = test_alloc(count, sizeof *offsets), next = -40;
    MPI_Datatype *types = test_alloc(count, sizeof *types);
    struct model model = {0};
    for (int i = 0; i < count; i++) {
        const struct basic *basic = other->elements[i % other->length].basic;
        next += test_random_below(random, gap_odds) ? 0 : test_random_below(random, 9);
        lengths[i] = 1;
        offsets[i] = next;
        types[i] = basic->handle;
        model_add_element(&model, next, basic);
        next += basic->size;
    }
    CHECK_OK(MPI_Type_create_struct(count, lengths, offsets, types, &model.handle));
    CHECK_OK(MPI_Type_commit(&model.handle));
    model_measure(&model);
    free(lengths);
    free(offsets);
    free(types);
    return model;
}
