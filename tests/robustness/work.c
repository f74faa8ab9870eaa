/* The parts of a round. */
#include "work.h"

#include "coll/model.h"

enum { MOST_MESSAGES = 12, LONGEST_PUT = 200 * KB };

static struct test_random shared, own;

void work_start(int thread_level)
{
    p2p_init(thread_level);
    shared = test_random_stream(size);
    own = test_random_stream(1000 + rank);
    data_create();
}

int work_finish(void)
{
    data_free();
    return p2p_finalize();
}

/* Some are long enough to put the others to sleep, or to have them pull a message. */
static void maybe_nap(void)
{
    if (test_random_below(&own, 8 * size) == 0)
        stay_outside_mpi(test_random_between(&own, 1, 6));
}

static void exchange_messages(void)
{
    struct transfer sends[MOST_MESSAGES], receives[MOST_MESSAGES];
    int count = test_random_between(&shared, 1, MOST_MESSAGES);
    for (int i = 0; i < count; i++) {
        int distance = test_random_below(&shared, size), tag = test_random_below(&shared, 1 << 30);
        int bytes = test_random_log_uniform(&shared, i ? 100 * KB : 3 * MB);
        sends[i] = transfer_send(bytes, (rank + distance) % size, tag);
        receives[i] = transfer_receive(bytes, (rank + size - distance) % size, tag);
    }
    maybe_nap();
    for (int i = 0; i < count; i++) {
        FINISH(receives[count - 1 - i]);
        FINISH(sends[i]);
    }
}

/* Often more than a queue holds. */
static void send_burst(void)
{
    int count = test_random_log_uniform(&shared, 1000);
    for (int tag = 0; tag < count; tag++)
        message_send(tag % 100, right, tag);
    maybe_nap();
    for (int tag = 0; tag < count; tag++)
        RECEIVE_MESSAGE(tag % 100, left, tag);
}

static void run_collectives(void)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, test_random_below(&own, 8) == 0, test_random_below(&own, 100), &comm);
    struct plan plans[MAX_BATCH];
    for (int i = 0; i < MAX_BATCH; i++) {
        plans[i] = (struct plan){.comm = i % 2 ? comm : WORLD, .root = RANDOM, .form = RANDOM};
        plans[i].kind = test_random_below(&shared, KINDS);
        plans[i].bytes = test_random_log_uniform(&shared, MB / size / size);
    }
    batch_run(plans, MAX_BATCH);
    MPI_Comm_free(&comm);
}

static void use_window(void)
{
    int bytes = test_random_log_uniform(&shared, LONGEST_PUT);
    int key = test_random_below(&shared, 1 << 30);
    bool is_allocated = test_random_below(&shared, 2);
    unsigned char *memory = message_blank(bytes), *base = memory;
    unsigned char *message = message_create(bytes, key + rank);
    MPI_Win window;
    if (is_allocated)
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &base, &window);
    else
        MPI_Win_create(base, bytes, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
    MPI_Put(message, bytes, MPI_BYTE, right, 0, bytes, MPI_BYTE, window);
    MPI_Win_unlock(right, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    CHECK_EQ(message_mismatch(base, bytes, key + left), -1);
    MPI_Win_unlock(rank, window);
    MPI_Win_free(&window);
    free(message);
    free(memory);
}

void work_rounds(int rounds)
{
    while (rounds-- > 0) {
        exchange_messages();
        send_burst();
        run_collectives();
        use_window();
    }
}
