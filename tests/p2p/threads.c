/* Several threads of each rank communicate at once under MPI_THREAD_MULTIPLE.
 *
 * ranks: 1 2 3
 * label: threaded
 */
#include "message.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 200 };

static MPI_Comm comms[THREADS];
static atomic_int times_received[THREADS * ROUNDS];

static int length(int key)
{
    struct test_random random = test_random_stream(key);
    return test_random_log_uniform(&random, key % 41 ? 70 * KB : LARGE);
}

static void ring(int thread)
{
    for (int round = 0; round < ROUNDS; round++) {
        int tag = thread * ROUNDS + round;
        struct transfer send = transfer_send(length(tag), right, tag);
        RECEIVE_MESSAGE(length(tag), left, tag);
        FINISH(send);
    }
}

/* Each thread blocks until its partner in the same rank acts. */
static void within_the_rank(int thread)
{
    for (int round = 0; round < ROUNDS; round++) {
        int tag = thread / 2 * ROUNDS + round, bytes = length(tag);
        if (thread % 2 == round % 2) {
            RECEIVE_MESSAGE(bytes, rank, tag);
            continue;
        }
        if (round < 4)
            stay_outside_mpi(30); /* long enough for the receiver to fall asleep */
        unsigned char *out = message_create(bytes, tag);
        MPI_Ssend(out, bytes, MPI_BYTE, rank, tag, WORLD);
        free(out);
    }
}

static void compete_for_messages(int thread)
{
    for (int round = 0; round < ROUNDS; round++) {
        int tag = thread * ROUNDS + round, bytes;
        struct transfer send = transfer_send(length(tag), right, tag);
        MPI_Message message;
        MPI_Status status;
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        unsigned char *in = message_blank(bytes);
        MPI_Mrecv(in, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        CHECK_MESSAGE(in, length(status.MPI_TAG), status.MPI_TAG);
        CHECK_EQ(atomic_fetch_add(&times_received[status.MPI_TAG], 1), 0);
        free(in);
        FINISH(send);
    }
}

static void collectives_on_new_communicators(int thread)
{
    for (int round = 0; round < ROUNDS / 4; round++) {
        MPI_Comm comm;
        int sum = thread + round;
        MPI_Comm_dup(comms[thread], &comm);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, (thread + round) * size);
        MPI_Comm_free(&comm);
    }
}

struct task {
    void (*run)(int thread);
    int thread;
    pthread_t id;
};

static void *run_task(void *argument)
{
    const struct task *task = argument;
    task->run(task->thread);
    return NULL;
}

static void in_all_threads(void (*run)(int thread))
{
    struct task tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = (struct task){.run = run, .thread = i};
        CHECK_EQ(pthread_create(&tasks[i].id, NULL, run_task, &tasks[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(tasks[i].id, NULL);
    MPI_Barrier(WORLD);
}

int main(void)
{
    p2p_init(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    in_all_threads(ring);
    in_all_threads(within_the_rank);
    in_all_threads(compete_for_messages);
    in_all_threads(collectives_on_new_communicators);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return p2p_finalize();
}
