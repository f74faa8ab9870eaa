/* More senders to one rank, and more receivers from one, than a rank has fast channels for.
 *
 * ranks: 40
 */
#include "message.h"

enum { MESSAGES = 600 };

static int length(int sender, int number)
{
    struct test_random random = test_random_stream((uint64_t)sender * MESSAGES + number);
    return test_random_log_uniform(&random, number % 50 ? 200 : 200 * KB);
}

static void all_to_one(void)
{
    if (rank > 0) {
        for (int number = 0; number < MESSAGES; number++)
            message_send(length(rank, number), 0, number * size + rank);
        return;
    }
    int *next = test_alloc(size, sizeof *next);
    unsigned char *in = message_blank(200 * KB);
    stay_outside_mpi(50);
    for (int i = 0; i < MESSAGES * (size - 1); i++) {
        MPI_Status status;
        MPI_Recv(in, 200 * KB, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        int sender = status.MPI_SOURCE, number = next[sender]++;
        CHECK_STATUS(status, sender, number * size + sender, length(sender, number));
        CHECK_EQ(message_mismatch(in, length(sender, number), status.MPI_TAG), -1);
    }
    free(in);
    free(next);
}

/* Receivers take turns, last first, so the sends that wait must not hold up the one that can go. */
static void one_to_all(int bytes)
{
    if (rank > 0) {
        if (rank < size - 1)
            RECEIVE_MESSAGE(0, right, 1);
        RECEIVE_MESSAGE(bytes, 0, 0);
        if (rank > 1)
            message_send(0, left, 1);
        return;
    }
    struct transfer *sends = test_alloc(size, sizeof *sends);
    for (int dest = 1; dest < size; dest++)
        sends[dest] = transfer_send(bytes, dest, 0);
    for (int dest = 1; dest < size; dest++)
        FINISH(sends[dest]);
    free(sends);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    all_to_one();
    MPI_Barrier(WORLD);
    one_to_all(64 * KB);
    one_to_all(300 * KB);
    return p2p_finalize();
}
