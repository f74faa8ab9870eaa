/* Ranks in process namespaces of their own all have the same id. A receiver that waits for a busy
 * sender must not take its own memory for the sender's.
 *
 * ranks: 2
 */
#include "message.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 4 * MB };

/* Returns in a child that is process 1, or with false if that is not allowed. */
static bool enter_container(void)
{
    if (unshare(CLONE_NEWPID) < 0)
        return false;
    int status = EXIT_FAILURE;
    pid_t child = fork();
    if (child == 0)
        return true;
    waitpid(child, &status, 0);
    _exit(status ? EXIT_FAILURE : EXIT_SUCCESS);
}

int main(void)
{
    bool contained = enter_container();
    p2p_init(MPI_THREAD_SINGLE);
    if (!contained && rank == 0)
        test_skip("making a process namespace needs root");

    /* Both ranks have memory at the sender's address. */
    char *wanted = (char *)((uintptr_t)1 << 30);
    char *sent = mmap(wanted, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(sent != MAP_FAILED);
    memset(sent, 'a' + rank, BYTES);
    if (rank == 0) {
        MPI_Request request;
        MPI_Isend(sent, BYTES, MPI_CHAR, 1, 0, WORLD, &request);
        usleep(100 * 1000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        static char received[BYTES];
        MPI_Recv(received, BYTES, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < BYTES; i++)
            CHECK_EQ(received[i], 'a');
    }
    return p2p_finalize();
}
