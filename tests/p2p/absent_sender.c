/* A large receive completes while its sender stays outside MPI.
 *
 * ranks: 2
 */
#include "message.h"

#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

struct process {
    pid_t pid;
    int *readable;
};

static bool may_read_memory(struct process process)
{
    int value;
    struct iovec local = {&value, sizeof value}, remote = {process.readable, sizeof value};
    return process_vm_readv(process.pid, &local, 1, &remote, 1, 0) == sizeof value;
}

static void send_and_stay_away(int bytes, const sigset_t *wake_up)
{
    struct transfer send = transfer_send(bytes, 1, 0);
    CHECK_MSG(sigtimedwait(wake_up, NULL, &(struct timespec){.tv_sec = 60}) == SIGUSR1,
              "a receive of %d bytes waited for its sender", bytes);
    FINISH(send);
}

static void transfer_alone(int bytes, bool posted_first, pid_t sender, const sigset_t *wake_up)
{
    if (rank == 0) {
        MPI_Barrier(WORLD);
        send_and_stay_away(bytes, wake_up);
        return;
    }
    if (!posted_first) {
        MPI_Barrier(WORLD);
        MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    struct transfer receive = transfer_receive(bytes, 0, 0);
    if (posted_first)
        MPI_Barrier(WORLD);
    FINISH(receive);
    CHECK_EQ(kill(sender, SIGUSR1), 0);
}

int main(void)
{
    static const int sizes[] = {64 * KB + 1, 256 * KB + 1, 2 * MB + 1, 9 * MB};
    sigset_t wake_up; /* blocked first, so that any thread of the library blocks it too */
    sigemptyset(&wake_up);
    sigaddset(&wake_up, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wake_up, NULL);
    p2p_init(MPI_THREAD_SINGLE);

    struct process sender = {getpid(), &rank};
    MPI_Bcast(&sender, sizeof sender, MPI_BYTE, 0, WORLD);
    int allowed = may_read_memory(sender);
    MPI_Bcast(&allowed, 1, MPI_INT, 1, WORLD);
    if (!allowed && rank == 0)
        test_skip("this system denies process_vm_readv between ranks");
    for (int i = 0; allowed && i < 2 * LENGTH(sizes); i++)
        transfer_alone(sizes[i / 2], i % 2, sender.pid, &wake_up);
    return p2p_finalize();
}
