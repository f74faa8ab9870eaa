/* The serial model: what each rank gives to a collective call, and what it must get back. */
#include "model.h"

/* A side of a call has one block or a block for each rank, on all ranks or only on the root. */
enum role { NONE, ONE, EACH, ROOT_ONE, ROOT_EACH };

static const struct traits {
    const char *name;
    enum role send, receive;
    bool varying, reduces;
} traits[KINDS] = {
    [BARRIER] = {"Barrier", NONE, NONE, false, false},
    [BCAST] = {"Bcast", ROOT_ONE, ONE, false, false},
    [GATHER] = {"Gather", ONE, ROOT_EACH, false, false},
    [GATHERV] = {"Gatherv", ONE, ROOT_EACH, true, false},
    [SCATTER] = {"Scatter", ROOT_EACH, ONE, false, false},
    [SCATTERV] = {"Scatterv", ROOT_EACH, ONE, true, false},
    [ALLGATHER] = {"Allgather", ONE, EACH, false, false},
    [ALLGATHERV] = {"Allgatherv", ONE, EACH, true, false},
    [ALLTOALL] = {"Alltoall", EACH, EACH, false, false},
    [ALLTOALLV] = {"Alltoallv", EACH, EACH, true, false},
    [ALLTOALLW] = {"Alltoallw", EACH, EACH, true, false},
    [REDUCE] = {"Reduce", ONE, ROOT_ONE, false, true},
    [ALLREDUCE] = {"Allreduce", ONE, ONE, false, true},
    [REDUCE_SCATTER_BLOCK] = {"Reduce_scatter_block", EACH, ONE, false, true},
    [REDUCE_SCATTER] = {"Reduce_scatter", EACH, ONE, true, true},
    [SCAN] = {"Scan", ONE, ONE, false, true},
    [EXSCAN] = {"Exscan", ONE, ONE, false, true},
};

static bool role_is_each(enum role role)
{
    return role == EACH || role == ROOT_EACH;
}

static bool role_is_root(enum role role)
{
    return role == ROOT_ONE || role == ROOT_EACH;
}

bool kind_is_rooted(enum kind kind)
{
    return role_is_root(traits[kind].send) || role_is_root(traits[kind].receive);
}

bool kind_has_block_per_rank(enum kind kind)
{
    return role_is_each(traits[kind].send) || role_is_each(traits[kind].receive);
}

static const struct traits *traits_of(const struct call *call)
{
    return &traits[call->plan.kind];
}

static int role_blocks(const struct call *call, enum role role)
{
    if (role == NONE || (role_is_root(role) && call->rank != call->plan.root))
        return 0;
    return role_is_each(role) ? call->size : 1;
}

static int block_leaves(const struct call *call, int from, int to)
{
    if (!call->uneven)
        return call->items * call->grain;
    from = role_is_each(traits_of(call)->receive) ? from : 0;
    to = role_is_each(traits_of(call)->send) ? to : 0;
    /* Exchanging in place needs the same length in both directions. */
    int pair = call->in_place && from < to ? to * MAX_RANKS + from : from * MAX_RANKS + to;
    struct test_random random = {call->length_seed + pair};
    int choices[] = {0, call->items, test_random_between(&random, 0, call->items),
                     test_random_log_uniform(&random, call->items)};
    return choices[test_random_below(&random, LENGTH(choices))] * call->grain;
}

static uint64_t input_value(const struct call *call, int from, int to, int index)
{
    to = role_is_each(traits_of(call)->send) ? to : 0;
    uint64_t value = test_mix(call->value_seed + ((uint64_t)(from * MAX_RANKS + to) << 32) + index);
    return call->reduction ? value & call->reduction->input_mask : value;
}

static int source_of_block(const struct call *call, int block)
{
    return role_is_each(traits_of(call)->receive) ? block : call->plan.root;
}

static uint64_t output_value(const struct call *call, int block, int index)
{
    if (!call->reduction)
        return input_value(call, source_of_block(call, block), call->rank, index);
    int ranks = call->size;
    if (call->plan.kind == SCAN || call->plan.kind == EXSCAN)
        ranks = call->rank + (call->plan.kind == SCAN);
    uint64_t value = input_value(call, 0, call->rank, index);
    for (int from = 1; from < ranks; from++)
        value = call->reduction->combine(value, input_value(call, from, call->rank, index));
    return value;
}

static bool in_place_here(const struct call *call)
{
    return call->in_place && (!kind_is_rooted(call->plan.kind) || call->rank == call->plan.root);
}

static bool input_is_in_receive_buffer(const struct call *call)
{
    return in_place_here(call) && traits_of(call)->send != ROOT_EACH;
}

static int output_blocks(const struct call *call)
{
    if (in_place_here(call) && traits_of(call)->send == ROOT_EACH)
        return 0;
    if (call->plan.kind == EXSCAN && call->rank == 0)
        return call->in_place; /* which must then stay as it was */
    return role_blocks(call, traits_of(call)->receive);
}

/* `shape` is that of a reduction, which all ranks share; NULL lets this rank choose its own. */
static void create_side(const struct call *call, struct side *side, bool input,
                        const struct shape *shape, struct test_random *random)
{
    const struct traits *kind = traits_of(call);
    side->blocks = input ? role_blocks(call, kind->send) : output_blocks(call);
    if (side->blocks == 0) {
        side_create_garbage(side, random);
        return;
    }
    enum placement placement = PACKED;
    if (kind->varying && !kind->reduces && role_is_each(input ? kind->send : kind->receive))
        placement = call->plan.kind == ALLTOALLW ? DISPLACED_BY_BYTES : DISPLACED_BY_EXTENTS;
    for (int i = 0; i < side->blocks; i++) {
        if (!shape || placement == DISPLACED_BY_BYTES)
            shape = shape_pick(random, call->grain);
        side->block[i].shape = shape;
        side->block[i].leaves =
            input ? block_leaves(call, call->rank, i) : block_leaves(call, i, call->rank);
    }
    side_create(side, call->leaf, placement, random);
}

static void create_sides(struct call *call, const struct shape *shape)
{
    struct test_random random = {test_mix(call->length_seed) + call->rank};
    if (input_is_in_receive_buffer(call)) {
        side_create_garbage(&call->send, &random);
        call->send.buffer = MPI_IN_PLACE;
        create_side(call, &call->receive, call->reduction != NULL, shape, &random);
        return;
    }
    create_side(call, &call->send, true, shape, &random);
    create_side(call, &call->receive, false, shape, &random);
    if (in_place_here(call))
        call->receive.buffer = MPI_IN_PLACE;
}

void call_create(struct call *call, struct plan plan)
{
    static int calls;
    *call = (struct call){.plan = plan, .number = ++calls, .request = MPI_REQUEST_NULL};
    MPI_Comm_rank(plan.comm, &call->rank);
    MPI_Comm_size(plan.comm, &call->size);
    CHECK(call->size <= MAX_RANKS);

    struct test_random random = test_random_stream((uint64_t)call->number << 8 | test_size());
    if (plan.root == RANDOM)
        call->plan.root = test_random_below(&random, call->size);
    if (plan.form == RANDOM)
        call->plan.form = test_random_below(&random, FORMS);
    call->large_counts = test_random_below(&random, 2);
    call->in_place = test_random_below(&random, 3) == 0 || plan.kind == BCAST;
    call->uneven = traits_of(call)->varying && test_random_below(&random, 4) > 0;
    call->length_seed = test_random_next(&random);
    call->value_seed = test_random_next(&random);
    call->grain = test_random_below(&random, 2) ? 1 : test_random_between(&random, 2, MAX_GRAIN);
    /* The model's time goes by leaves, so long blocks get wide ones. */
    call->leaf = test_random_between(&random, plan.bytes > 70000 ? UINT64 : UCHAR, LEAVES - 1);

    const struct shape *shape = NULL;
    if (traits_of(call)->reduces) {
        call->reduction = reduction_pick(&random);
        call->leaf = call->reduction->leaf;
        call->grain = call->reduction->user_defined ? call->grain : 1;
        shape = call->reduction->user_defined ? shape_pick(&random, call->grain) : shape_plain();
    }
    call->items = plan.bytes / (call->grain * leaf_size(call->leaf)) + plan.more_items;
    call->items = call->items < 0 ? 0 : call->items;
    create_sides(call, shape);
}

void call_free(struct call *call)
{
    side_free(&call->send);
    side_free(&call->receive);
}

_Noreturn static void fail(const struct call *call, const char *what, int block, int index)
{
    static const char *const forms[FORMS] = {"blocking", "nonblocking", "persistent"};
    FAIL("call %d, %s %s%s%s, root %d, on rank %d of %d: %s, block %d, leaf %d "
         "(%s blocks of %d leaves of %d bytes, %s)",
         call->number, forms[call->plan.form], traits_of(call)->name,
         call->large_counts ? "_c" : "", call->in_place ? " in place" : "", call->plan.root,
         call->rank, call->size, what, block, index, call->uneven ? "uneven" : "even",
         call->items * call->grain, leaf_size(call->leaf),
         call->reduction ? call->reduction->name : "no op");
}

static void *leaf_address(const struct side *side, int block, int index, MPI_Aint leaf_extent)
{
    const struct block *place = &side->block[block];
    return side->base + place->offset + shape_position(place->shape, index) * leaf_extent;
}

void call_write_input(struct call *call)
{
    const struct traits *kind = traits_of(call);
    const struct side *side = input_is_in_receive_buffer(call) ? &call->receive : &call->send;
    bool own_block = side == &call->receive && kind->send == ONE && role_is_each(kind->receive);
    int extent = leaf_extent(call->leaf);
    call->value_seed = test_mix(call->value_seed);
    for (int to = 0; to < role_blocks(call, kind->send); to++) {
        int block = own_block ? call->rank : to;
        for (int i = 0; i < side->block[block].leaves; i++)
            leaf_store(call->leaf, input_value(call, call->rank, to, i),
                       leaf_address(side, block, i, extent));
    }
}

/* Each leaf is wiped once checked, so that whatever is left over was written by mistake. */
void call_check_output(struct call *call)
{
    const struct side *send = &call->send, *receive = &call->receive;
    int extent = leaf_extent(call->leaf);
    for (int to = 0; to < send->blocks; to++)
        for (int i = 0; i < send->block[to].leaves; i++)
            if (!leaf_take(call->leaf, input_value(call, call->rank, to, i),
                           leaf_address(send, to, i, extent)))
                fail(call, "the send buffer changed", to, i);
    for (int block = 0; block < output_blocks(call); block++) {
        int leaves = block_leaves(call, block, call->rank);
        for (int i = 0; i < leaves; i++)
            if (!leaf_take(call->leaf, output_value(call, block, i),
                           leaf_address(receive, block, i, extent)))
                fail(call, "wrong result", block, i);
    }
    if (call->reduction && call->in_place && traits_of(call)->send == EACH) {
        /* The input that lies beyond the result may hold anything. */
        for (int block = 0; block < receive->blocks; block++)
            for (int i = 0; i < receive->block[block].leaves; i++)
                leaf_take(call->leaf, 0, leaf_address(receive, block, i, extent));
    }
    if (!side_is_untouched(send) || !side_is_untouched(receive))
        fail(call, "a gap was written", -1, -1);
}
