/* Seeded calls of every kind among ranks that may die at any moment. Each call must return, and
 * whatever succeeds must have the right data. The survivors shrink, and go on.
 * Usage: storm ROUNDS */
#include "test.h"

enum { MOST_RANKS = 16, LONGEST = 1 << 18, CALLS_PER_ROUND = 6 };

static MPI_Comm comm = MPI_COMM_WORLD;
static int rank, size, count, root, salt;
static int out[LONGEST], in[LONGEST];

static bool succeeds(int code)
{
    int class;
    MPI_Error_class(code, &class);
    if (class != MPIX_ERR_PROC_FAILED && class != MPIX_ERR_REVOKED && class != MPI_ERR_IN_STATUS)
        CHECK_OK(code);
    return code == MPI_SUCCESS;
}

static int value(int source, int index)
{
    return salt + 1000 * source + index;
}

static bool holds(const int *data, int length, int source, int first)
{
    for (int i = 0; i < length; i++)
        CHECK_EQ(data[i], value(source, first + i));
    return true;
}

static bool holds_sum(int length, int ranks, int first)
{
    for (int i = 0; i < length; i++)
        CHECK_EQ(in[i], ranks * value(0, first + i) + 500 * ranks * (ranks - 1));
    return true;
}

static bool holds_blocks(int block, int first)
{
    for (int source = 0; source < size; source++)
        holds(in + (ptrdiff_t)source * block, block, source, first);
    return true;
}

static bool ring(void)
{
    int from = (rank + size - root) % size;
    return succeeds(MPI_Sendrecv(out, count, MPI_INT, (rank + root) % size, 0, in, count, MPI_INT,
                                 from, 0, comm, MPI_STATUS_IGNORE)) &&
           holds(in, count, from, 0);
}

static bool all_to_one(void)
{
    if (rank != root)
        return succeeds((salt % 2 ? MPI_Send : MPI_Ssend)(out, count, MPI_INT, root, salt, comm));
    for (int i = 1; i < size; i++) {
        MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE};
        if (salt % 3 == 0 && !succeeds(MPI_Probe(MPI_ANY_SOURCE, salt, comm, &status)))
            return false;
        if (!succeeds(MPI_Recv(in, count, MPI_INT, status.MPI_SOURCE, salt, comm, &status)))
            return false;
        holds(in, count, status.MPI_SOURCE, 0);
    }
    return true;
}

/* A request that fails may be what others wait for. */
static bool finish_all(int number, MPI_Request *requests)
{
    bool have_succeeded = true;
    for (int i = 0, index; i < number; i++) {
        if (!succeeds(MPI_Waitany(number, requests, &index, MPI_STATUS_IGNORE))) {
            have_succeeded = false;
            CHECK_OK(MPIX_Comm_revoke(comm));
        }
    }
    return have_succeeded;
}

static bool all_pairs(void)
{
    MPI_Request requests[2 * MOST_RANKS];
    int block = count / size;
    for (int peer = 0; peer < size; peer++) {
        CHECK_OK(MPI_Isend(out, block, MPI_INT, peer, 1, comm, &requests[peer]));
        CHECK_OK(MPI_Irecv(in + (ptrdiff_t)peer * block, block, MPI_INT, peer, 1, comm,
                           &requests[size + peer]));
    }
    return finish_all(2 * size, requests) && holds_blocks(block, 0);
}

static bool barrier(void)
{
    return succeeds(MPI_Barrier(comm));
}

static bool bcast(void)
{
    int *data = rank == root ? out : in;
    return succeeds(MPI_Bcast(data, count, MPI_INT, root, comm)) && holds(data, count, root, 0);
}

static bool reduce(void)
{
    return succeeds(MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, root, comm)) &&
           (rank != root || holds_sum(count, size, 0));
}

static bool allreduce(void)
{
    return succeeds(MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, comm)) &&
           holds_sum(count, size, 0);
}

static bool iallreduce(void)
{
    MPI_Request request;
    return succeeds(MPI_Iallreduce(out, in, count, MPI_INT, MPI_SUM, comm, &request)) &&
           finish_all(1, &request) && holds_sum(count, size, 0);
}

static bool scan(void)
{
    return succeeds(MPI_Scan(out, in, count, MPI_INT, MPI_SUM, comm)) &&
           holds_sum(count, rank + 1, 0);
}

static bool reduce_scatter(void)
{
    int block = count / size;
    return succeeds(MPI_Reduce_scatter_block(out, in, block, MPI_INT, MPI_SUM, comm)) &&
           holds_sum(block, size, rank * block);
}

static bool gather(void)
{
    int block = count / size;
    return succeeds(MPI_Gather(out, block, MPI_INT, in, block, MPI_INT, root, comm)) &&
           (rank != root || holds_blocks(block, 0));
}

static bool scatter(void)
{
    int block = count / size;
    return succeeds(MPI_Scatter(out, block, MPI_INT, in, block, MPI_INT, root, comm)) &&
           holds(in, block, root, rank * block);
}

static bool allgather(void)
{
    int block = count / size;
    return succeeds(MPI_Allgather(out, block, MPI_INT, in, block, MPI_INT, comm)) &&
           holds_blocks(block, 0);
}

static bool alltoall(void)
{
    int block = count / size;
    return succeeds(MPI_Alltoall(out, block, MPI_INT, in, block, MPI_INT, comm)) &&
           holds_blocks(block, rank * block);
}

static bool alltoallv(void)
{
    int block = count / size, counts[MOST_RANKS], places[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        counts[i] = block;
        places[i] = i * block;
    }
    return succeeds(
               MPI_Alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, comm)) &&
           holds_blocks(block, rank * block);
}

/* A constructor may succeed on some ranks only. Its result then has a dead rank too. */
static bool construct(void)
{
    MPI_Comm made;
    bool is_made = succeeds(salt % 2 ? MPI_Comm_dup(comm, &made)
                                     : MPI_Comm_split(comm, 0, size - rank, &made));
    bool works = is_made && succeeds(MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, made)) &&
                 holds_sum(count, size, 0);
    if (is_made)
        CHECK_OK(MPI_Comm_free(&made));
    return works;
}

static bool use_window(MPI_Win win, int length)
{
    int next = (rank + 1) % size, mode = salt % 4 < 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED;
    return succeeds(MPI_Win_fence(0, win)) &&
           succeeds(MPI_Put(out, length, MPI_INT, next, 0, length, MPI_INT, win)) &&
           succeeds(MPI_Win_fence(MPI_MODE_NOSUCCEED, win)) &&
           succeeds(MPI_Win_lock(mode, root, 0, win)) &&
           succeeds(MPI_Get_accumulate(NULL, 0, MPI_INT, in, length, MPI_INT, root, 0, length,
                                       MPI_INT, MPI_NO_OP, win)) &&
           succeeds(MPI_Win_unlock(root, win)) && holds(in, length, (root + size - 1) % size, 0);
}

static bool window(void)
{
    static int exposed[LONGEST];
    MPI_Win win;
    MPI_Aint bytes = count * (MPI_Aint)sizeof(int);
    bool is_made = succeeds(
        salt % 2 ? MPI_Win_create(exposed, bytes, sizeof(int), MPI_INFO_NULL, comm, &win)
                 : MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, comm, &(void *){0}, &win));
    if (is_made)
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    bool works = is_made && use_window(win, count);
    return (!is_made || succeeds(MPI_Win_free(&win))) && works;
}

static bool (*const calls[])(void) = {
    ring,   all_to_one,     all_pairs, barrier, bcast,     reduce,   allreduce, iallreduce, scan,
    gather, reduce_scatter, scatter,   window,  allgather, alltoall, alltoallv, construct};

static bool play_round(int round)
{
    struct test_random random = test_random_stream(round);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    bool works = true;
    for (int call = 0; call < CALLS_PER_ROUND && works; call++) {
        count = test_random_log_uniform(&random, LONGEST);
        root = test_random_below(&random, size);
        salt = 2 + CALLS_PER_ROUND * round + call;
        for (int i = 0; i < count; i++) {
            out[i] = value(rank, i);
            in[i] = -1;
        }
        works = calls[test_random_below(&random, LENGTH(calls))]();
    }
    int flag = works;
    if (!works)
        CHECK_OK(MPIX_Comm_revoke(comm));
    return succeeds(MPIX_Comm_agree(comm, &flag)) && flag;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    test_errors_return();
    CHECK(argc == 2 && test_size() <= MOST_RANKS);
    for (int round = 0, rounds = (int)strtol(argv[1], NULL, 10); round < rounds;) {
        if (play_round(round)) {
            round++;
            continue;
        }
        MPI_Comm broken = comm;
        CHECK_OK(MPIX_Comm_shrink(broken, &comm));
        if (broken != MPI_COMM_WORLD)
            CHECK_OK(MPI_Comm_free(&broken));
    }
    puts("ok");
    fflush(stdout);
    if (comm != MPI_COMM_WORLD)
        CHECK_OK(MPI_Comm_free(&comm));
    return MPI_Finalize();
}
