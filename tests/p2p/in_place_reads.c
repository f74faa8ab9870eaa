/* Receives and probes that read a message where it lies behave as those that queue it. They do that
 * only with a core for each rank, which the setting claims.
 *
 * ranks: 3
 * env: TUTTI_CORES=64
 */
#include "counter.h"
#include "message.h"

enum { ROUNDS = 60, STREAM = 20000, MOST_KEPT = 64 };

/* Each sender in turn is probed while the other is silent, and then the other sends too. */
static void any_source_gets_what_was_probed(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        int first = 1 + round % 2, second = 3 - first, bytes = round % 3 ? SMALL : MEDIUM;
        if (rank) {
            MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            message_send(bytes, 0, rank);
            continue;
        }
        MPI_Status status = status_garbage();
        MPI_Send(NULL, 0, MPI_BYTE, first, 0, WORLD);
        stay_outside_mpi(1);
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        CHECK_STATUS(status, first, first, bytes);
        MPI_Send(NULL, 0, MPI_BYTE, second, 0, WORLD);
        stay_outside_mpi(1);
        for (int i = 0; i < 2; i++) {
            int source = i ? second : first;
            unsigned char *in = message_blank(bytes);
            MPI_Recv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
            CHECK_STATUS(status, source, source, bytes);
            CHECK_MESSAGE(in, bytes, source);
            free(in);
        }
    }
}

/* The queue holds a sender back, so its messages do not pile up at a slow receiver. */
static void slow_receiver_keeps_few(int source)
{
    struct counter unexpected = counter_of_unexpected_messages();
    MPI_Barrier(WORLD);
    for (int number = 0, found; number < STREAM; number++) {
        if (rank == 1)
            MPI_Send(&number, 1, MPI_INT, 0, 0, WORLD);
        if (rank != 0)
            continue;
        if (number % (STREAM / 20) == 0)
            stay_outside_mpi(1);
        MPI_Recv(&found, 1, MPI_INT, source, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(found, number);
        long long kept = counter_read(unexpected);
        CHECK_MSG(kept <= MOST_KEPT, "%lld messages are kept", kept);
    }
    counter_finish(unexpected);
}

/* A receive that is posted already takes the first message, though a later call sees it first. */
static void posted_receive_comes_first(void)
{
    for (int round = 0; round < ROUNDS && rank < 2; round++) {
        int first = -1, second = -1, tags[] = {round, round + ROUNDS};
        MPI_Request request;
        MPI_Status status;
        if (rank == 1) {
            MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            for (int i = 0; i < 2; i++)
                MPI_Send(&tags[i], 1, MPI_INT, 0, tags[i], WORLD);
            continue;
        }
        MPI_Irecv(&first, 1, MPI_INT, round % 2 ? 1 : MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, WORLD);
        stay_outside_mpi(1);
        if (round % 4 < 2) {
            MPI_Probe(1, MPI_ANY_TAG, WORLD, &status);
            CHECK_EQ(status.MPI_TAG, tags[1]);
        }
        MPI_Recv(&second, 1, MPI_INT, 1, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(first == tags[0] && second == tags[1]);
    }
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    any_source_gets_what_was_probed();
    posted_receive_comes_first();
    slow_receiver_keeps_few(1);
    slow_receiver_keeps_few(MPI_ANY_SOURCE);
    return p2p_finalize();
}
