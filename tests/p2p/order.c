/* Messages keep their order across protocols, and when they flood a receiver that is busy.
 *
 * ranks: 2 3
 */
#include "message.h"

/* The length of each message of a flood, from its number. */
typedef int length_function(int number);

static int tiny(int number)
{
    return number % 17;
}

static int mostly_small(int number)
{
    struct test_random random = test_random_stream(number);
    return test_random_log_uniform(&random, number % 200 ? 300 : 300 * KB);
}

/* Together far more than any budget for unmatched data. */
static int all_buffered(int number)
{
    return 64 * KB - number % 3;
}

static int across_switches(int number)
{
    int choice = (int)(test_mix(number) % LENGTH(PROTOCOL_SWITCHES));
    return PROTOCOL_SWITCHES[choice] + number % 3 - 1;
}

static void receive_in_order(int messages, length_function *length)
{
    int *next = test_alloc(size, sizeof *next);
    for (int i = 0; i < messages * (size - 1); i++) {
        MPI_Status status;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        int number = next[status.MPI_SOURCE]++;
        CHECK_EQ(status.MPI_TAG, number);
        RECEIVE_MESSAGE(length(number), status.MPI_SOURCE, number);
    }
    free(next);
}

static void blocking_flood(int messages, length_function *length)
{
    if (rank == 0) {
        stay_outside_mpi(50);
        receive_in_order(messages, length);
    } else {
        for (int number = 0; number < messages; number++)
            message_send(length(number), 0, number);
    }
    MPI_Barrier(WORLD);
}

/* With `all_unmatched`, the receiver takes nothing until a barrier that follows the last send. */
static void nonblocking_flood(int messages, length_function *length, bool all_unmatched)
{
    struct transfer *sends = test_alloc(messages, sizeof *sends);
    for (int number = 0; rank > 0 && number < messages; number++)
        sends[number] = transfer_send(length(number), 0, number);
    if (rank == 0)
        stay_outside_mpi(20);
    if (all_unmatched)
        MPI_Barrier(WORLD);
    if (rank == 0)
        receive_in_order(messages, length);
    for (int number = 0; rank > 0 && number < messages; number++)
        FINISH(sends[number]);
    free(sends);
    MPI_Barrier(WORLD);
}

/* A blocking send must not slip past nonblocking ones that wait for room in a queue. */
static void blocking_behind_nonblocking(int messages)
{
    struct transfer *sends = test_alloc(messages, sizeof *sends);
    if (rank == 0) {
        stay_outside_mpi(5);
        receive_in_order(messages + 1, tiny);
    } else {
        for (int number = 0; number < messages; number++)
            sends[number] = transfer_send(tiny(number), 0, number);
        stay_outside_mpi(10);
        message_send(tiny(messages), 0, messages);
        for (int number = 0; number < messages; number++)
            FINISH(sends[number]);
    }
    free(sends);
    MPI_Barrier(WORLD);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int depth = 128; depth <= 512; depth *= 2)
        for (int delta = -1; delta <= 1; delta++)
            blocking_behind_nonblocking(depth + delta);
    blocking_flood(30000, tiny);
    blocking_flood(20000, mostly_small);
    blocking_flood(60, across_switches);
    for (int all_unmatched = 0; all_unmatched < 2; all_unmatched++) {
        nonblocking_flood(30000, mostly_small, all_unmatched);
        nonblocking_flood(60, across_switches, all_unmatched);
    }
    nonblocking_flood(1500, all_buffered, true);
    return p2p_finalize();
}
