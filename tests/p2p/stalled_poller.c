/* A thread whose send is finished by another thread's send goes on, although the thread that polls
 * for it has seen nothing happen.
 *
 * ranks: 2
 * label: threaded
 */
#include "message.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>

enum { STEP_MILLISECONDS = 100, FLOOD = 200, TAG_FLOOD = 1, TAG_PUSH, TAG_END };

static void stall(int number)
{
    (void)number;
    poll(NULL, 0, 3 * STEP_MILLISECONDS);
}

static void *poll_for_all(void *unused)
{
    RECEIVE_MESSAGE(0, 1, TAG_END);
    return unused;
}

/* It blocks once the receiver's queue is full. */
static void *flood(void *unused)
{
    for (int i = 0; i < FLOOD; i++)
        message_send(SMALL, 1, TAG_FLOOD);
    return unused;
}

static void run_senders(void)
{
    pthread_t poller, flooder;
    signal(SIGUSR1, stall);
    CHECK_EQ(pthread_create(&poller, NULL, poll_for_all, NULL), 0);
    stay_outside_mpi(STEP_MILLISECONDS);
    CHECK_EQ(pthread_create(&flooder, NULL, flood, NULL), 0);
    stay_outside_mpi(STEP_MILLISECONDS);
    pthread_kill(poller, SIGUSR1);
    stay_outside_mpi(2 * STEP_MILLISECONDS); /* the receiver makes room meanwhile */
    message_send(SMALL, 1, TAG_PUSH);
    pthread_join(flooder, NULL);
    pthread_join(poller, NULL);
}

static void run_receiver(void)
{
    stay_outside_mpi(3 * STEP_MILLISECONDS);
    for (int i = 0; i < FLOOD; i++)
        RECEIVE_MESSAGE(SMALL, 0, TAG_FLOOD);
    RECEIVE_MESSAGE(SMALL, 0, TAG_PUSH);
    message_send(0, 0, TAG_END);
}

int main(void)
{
    p2p_init(MPI_THREAD_MULTIPLE);
    MPI_Barrier(WORLD);
    if (rank == 0)
        run_senders();
    else
        run_receiver();
    return p2p_finalize();
}
