/* A rank that waits for a message sleeps.
 *
 * ranks: 2
 * env: TUTTI_CORES=1
 * env: TUTTI_CORES=64
 */
#include "test.h"

#include <sys/resource.h>
#include <unistd.h>

static double cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_rank() == 0) {
        sleep(1);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        double before = cpu_seconds();
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        double used = cpu_seconds() - before;
        CHECK_MSG(used < 0.2, "waiting for 1 s took %.2f s of CPU time", used);
    }
    MPI_Finalize();
    return 0;
}
