/* Every collective: blocking, nonblocking, persistent, and between the two halves of the ranks. The
 * root rotates, so that no rank can run ahead. */
#include "sweep.h"
#include <stdlib.h>

enum form { BLOCKING, NONBLOCKING, PERSISTENT, BETWEEN_GROUPS };

/* Who has data, and what becomes of it. */
enum {
    FROM_ROOT = 1 << 0,
    TO_ROOT = 1 << 1,
    SENDS_EACH = 1 << 2,
    RECEIVES_EACH = 1 << 3,
    SUMS = 1 << 4,
    SUMS_EARLIER = 1 << 5,
    SUMS_OWN = 1 << 6,
    ON_RING = 1 << 7
};

static MPI_Comm comm;
static int peers; /* the ranks that one exchanges with */
static int root;  /* as this rank passes it */
static int *counts, *offsets, *byte_offsets;
static MPI_Aint *addresses;
static MPI_Datatype *types;
static MPI_Request *requests, *request; /* one for each root */

#define COLLECTIVE(name, Name, ...)                                 \
    static void name(void)                                          \
    {                                                               \
        if (family->how == NONBLOCKING)                             \
            MPI_I##name(__VA_ARGS__, request);                      \
        else if (family->how == PERSISTENT)                         \
            MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request); \
        else                                                        \
            MPI_##Name(__VA_ARGS__);                                \
    }
#define UNEVEN(buffer) buffer, counts, offsets, MPI_DOUBLE
#define TYPED(buffer, offsets) buffer, counts, offsets, types
#define SUM(counts) out, in, counts, MPI_DOUBLE, MPI_SUM

static bool is_root(void)
{
    return root == (family->how == BETWEEN_GROUPS ? MPI_ROOT : rank);
}

COLLECTIVE(barrier, Barrier, comm)
COLLECTIVE(bcast, Bcast, DATA(is_root() ? out : in), root, comm)
COLLECTIVE(gather, Gather, DATA(out), DATA(in), root, comm)
COLLECTIVE(gatherv, Gatherv, DATA(out), UNEVEN(in), root, comm)
COLLECTIVE(scatter, Scatter, DATA(out), DATA(in), root, comm)
COLLECTIVE(scatterv, Scatterv, UNEVEN(out), DATA(in), root, comm)
COLLECTIVE(allgather, Allgather, DATA(out), DATA(in), comm)
COLLECTIVE(allgatherv, Allgatherv, DATA(out), UNEVEN(in), comm)
COLLECTIVE(alltoall, Alltoall, DATA(out), DATA(in), comm)
COLLECTIVE(alltoallv, Alltoallv, UNEVEN(out), UNEVEN(in), comm)
COLLECTIVE(alltoallw, Alltoallw, TYPED(out, byte_offsets), TYPED(in, byte_offsets), comm)
COLLECTIVE(reduce, Reduce, SUM(count), root, comm)
COLLECTIVE(allreduce, Allreduce, SUM(count), comm)
COLLECTIVE(reduce_scatter, Reduce_scatter, SUM(counts), comm)
COLLECTIVE(reduce_scatter_block, Reduce_scatter_block, SUM(count), comm)
COLLECTIVE(scan, Scan, SUM(count), comm)
COLLECTIVE(exscan, Exscan, SUM(count), comm)
COLLECTIVE(neighbor_allgather, Neighbor_allgather, DATA(out), DATA(in), comm)
COLLECTIVE(neighbor_allgatherv, Neighbor_allgatherv, DATA(out), UNEVEN(in), comm)
COLLECTIVE(neighbor_alltoall, Neighbor_alltoall, DATA(out), DATA(in), comm)
COLLECTIVE(neighbor_alltoallv, Neighbor_alltoallv, UNEVEN(out), UNEVEN(in), comm)
COLLECTIVE(neighbor_alltoallw, Neighbor_alltoallw, TYPED(out, addresses), TYPED(in, addresses),
           comm)

/* Between groups, the roots are in each group in turn. */
static void choose_root(int number)
{
    request = &requests[root = number];
    if (family->how != BETWEEN_GROUPS)
        return;
    bool is_ours = number % 2 == rank % 2;
    root = !is_ours ? number / 2 : number == rank ? MPI_ROOT : MPI_PROC_NULL;
}

static int root_count(void)
{
    return operation->how & (FROM_ROOT | TO_ROOT) ? size : 1;
}

static void fill_blocks(int how)
{
    bool sends = how & FROM_ROOT ? is_root() : !(how & TO_ROOT) || root >= 0;
    for (int i = 0; sends && i < (how & SENDS_EACH ? peers : 1); i++)
        fill(out + offsets[i], count, turn);
}

static void check_blocks(int how)
{
    bool receives = how & TO_ROOT ? is_root() : !(how & FROM_ROOT) || (root >= 0 && !is_root());
    int terms = how & SUMS ? peers : how & SUMS_EARLIER ? rank + !!(how & SUMS_OWN) : 1;
    for (int i = 0; receives && terms && i < (how & RECEIVES_EACH ? peers : 1); i++)
        CHECK(holds(in + offsets[i], count, turn * terms));
}

static void repeat(int times)
{
    static int number;
    for (int i = 0, roots = root_count(); i < times; i++) {
        turn++;
        choose_root(number = number + 1 < roots ? number + 1 : 0);
        fill_blocks(operation->how);
        if (family->how == PERSISTENT)
            MPI_Start(request);
        else
            operation->run();
        if (family->how == PERSISTENT || family->how == NONBLOCKING)
            MPI_Wait(request, MPI_STATUS_IGNORE);
        check_blocks(operation->how);
    }
}

static void make_comm(void)
{
    peers = operation->how & ON_RING ? 2 : size;
    if (operation->how & ON_RING) {
        MPI_Cart_create(WORLD, 1, &size, &(int){true}, false, &comm);
    } else if (family->how == BETWEEN_GROUPS) {
        MPI_Comm half;
        MPI_Comm_split(WORLD, rank % 2, 0, &half);
        MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &comm);
        MPI_Comm_free(&half);
        MPI_Comm_remote_size(comm, &peers);
    } else {
        comm = WORLD;
    }
}

static void begin(void)
{
    if (!counts) {
        counts = calloc(size, sizeof *counts);
        offsets = calloc(size, sizeof *offsets);
        byte_offsets = calloc(size, sizeof *byte_offsets);
        addresses = calloc(size, sizeof *addresses);
        types = calloc(size, sizeof *types);
        requests = calloc(size, sizeof *requests);
    }
    for (int i = 0; i < size; i++) {
        counts[i] = count;
        offsets[i] = operation->shape == BLOCK_EACH ? i * count : 0;
        addresses[i] = byte_offsets[i] = offsets[i] * (int)sizeof *out;
        types[i] = MPI_DOUBLE;
    }
    make_comm();
    for (int number = 0; family->how == PERSISTENT && number < root_count(); number++) {
        choose_root(number);
        operation->run();
    }
}

static void end(void)
{
    for (int number = 0; family->how == PERSISTENT && number < root_count(); number++)
        MPI_Request_free(&requests[number]);
    if (comm != WORLD)
        MPI_Comm_free(&comm);
}

#define EACH (SENDS_EACH | RECEIVES_EACH)

/* The first few do not exist between groups, or need groups of one size. */
enum { WITHIN_GROUP_ONLY = 9 };
static const struct operation operations[] = {
    {"neighbor_allgather", neighbor_allgather, BLOCK_EACH, ON_RING | RECEIVES_EACH},
    {"neighbor_allgatherv", neighbor_allgatherv, BLOCK_EACH, ON_RING | RECEIVES_EACH},
    {"neighbor_alltoall", neighbor_alltoall, BLOCK_EACH, ON_RING | EACH},
    {"neighbor_alltoallv", neighbor_alltoallv, BLOCK_EACH, ON_RING | EACH},
    {"neighbor_alltoallw", neighbor_alltoallw, BLOCK_EACH, ON_RING | EACH},
    {"scan", scan, ONE_BLOCK, SUMS_EARLIER | SUMS_OWN},
    {"exscan", exscan, ONE_BLOCK, SUMS_EARLIER},
    {"reduce_scatter", reduce_scatter, BLOCK_EACH, SENDS_EACH | SUMS},
    {"reduce_scatter_block", reduce_scatter_block, BLOCK_EACH, SENDS_EACH | SUMS},
    {"barrier", barrier, NO_DATA, 0},
    {"bcast", bcast, ONE_BLOCK, FROM_ROOT},
    {"reduce", reduce, ONE_BLOCK, TO_ROOT | SUMS},
    {"allreduce", allreduce, ONE_BLOCK, SUMS},
    {"gather", gather, BLOCK_EACH, TO_ROOT | RECEIVES_EACH},
    {"gatherv", gatherv, BLOCK_EACH, TO_ROOT | RECEIVES_EACH},
    {"scatter", scatter, BLOCK_EACH, FROM_ROOT | SENDS_EACH},
    {"scatterv", scatterv, BLOCK_EACH, FROM_ROOT | SENDS_EACH},
    {"allgather", allgather, BLOCK_EACH, RECEIVES_EACH},
    {"allgatherv", allgatherv, BLOCK_EACH, RECEIVES_EACH},
    {"alltoall", alltoall, BLOCK_EACH, EACH},
    {"alltoallv", alltoallv, BLOCK_EACH, EACH},
    {"alltoallw", alltoallw, BLOCK_EACH, EACH},
    {0}};

const struct family collective_families[] = {
    {"blocking", operations, begin, repeat, end, BLOCKING},
    {"nonblocking", operations, begin, repeat, end, NONBLOCKING},
    {"persistent", operations, begin, repeat, end, PERSISTENT},
    {"inter", operations + WITHIN_GROUP_ONLY, begin, repeat, end, BETWEEN_GROUPS},
    {0}};
