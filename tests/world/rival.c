/* When yields are slow, as they are beside a busy program, waits sleep instead.
 *
 * ranks: 2
 * env: TUTTI_CORES=1
 */
#include "test.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static int yields;

/* The library calls this one, which stands for a rival's time slice. */
int sched_yield(void)
{
    yields++;
    return usleep(2000);
}

/* Losing the core to a rival does not count as blocking. */
int getrusage(__rusage_who_t who, struct rusage *usage)
{
    int result = (int)syscall(SYS_getrusage, who, usage);
    usage->ru_nvcsw -= yields;
    return result;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    double start = MPI_Wtime();
    for (int round = 0; round < 1000; round++)
        MPI_Barrier(MPI_COMM_WORLD);
    /* Some yields find the rival, and then one in 50 ms sees whether it is still there. */
    double allowed = 100 + (MPI_Wtime() - start) / 0.025;
    CHECK_MSG(yields > 0 && yields < allowed, "%d yields, where %.0f would do", yields, allowed);
    return MPI_Finalize();
}
