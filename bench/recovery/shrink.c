/* The last rank kills itself while the others wait for it. Prints the milliseconds from then until
 * every survivor has finished an allreduce on the shrunken communicator. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

int main(void)
{
    int rank, size, sum;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* All ranks are on one host, and so have one clock. */
    struct timespec doom, end;
    clock_gettime(CLOCK_MONOTONIC, &doom);
    doom.tv_nsec += 200000000;
    doom.tv_sec += doom.tv_nsec / 1000000000;
    doom.tv_nsec %= 1000000000;
    MPI_Bcast(&doom, sizeof doom, MPI_BYTE, size - 1, MPI_COMM_WORLD);
    if (rank == size - 1) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &doom, NULL);
        raise(SIGKILL);
    }

    MPI_Comm shrunken;
    if (MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPIX_Comm_revoke(MPI_COMM_WORLD);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &shrunken);
    if (MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, shrunken) || sum != size - 1)
        MPI_Abort(MPI_COMM_WORLD, 1);
    clock_gettime(CLOCK_MONOTONIC, &end);

    double own =
        (double)(end.tv_sec - doom.tv_sec) * 1e3 + (double)(end.tv_nsec - doom.tv_nsec) / 1e6;
    double slowest;
    MPI_Reduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, shrunken);
    if (rank == 0)
        printf("recovery\t%.3f\n", slowest);
    MPI_Comm_free(&shrunken);
    return MPI_Finalize();
}
