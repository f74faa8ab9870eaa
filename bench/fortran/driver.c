/* Times short batches through each interface in turn, so that all meet the same machine. Prints the
 * median time in C, and each Fortran interface's median difference from the same round's C batch.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { PINGPONG, ALLREDUCE, EXCHANGE, CASES };
enum { INTERFACES = 4, ROUNDS = 401, TIMES = 1000 };

typedef void loop(int which, int rank, int times);
loop loop_mpif, loop_mpi, loop_f08;

static void loop_c(int which, int rank, int times)
{
    MPI_Request requests[2];
    for (int i = 1; i <= times; i++) {
        double sent = i, got = 0;
        if (which == PINGPONG) {
            if (rank == 0)
                MPI_Send(&sent, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&got, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1)
                MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        } else if (which == ALLREDUCE) {
            MPI_Allreduce(&sent, &got, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        } else {
            MPI_Irecv(&got, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(&sent, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
        if (got != i)
            MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double values[ROUNDS])
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

static void time_case(int which, const char *name, int rank)
{
    static loop *const loops[INTERFACES] = {loop_c, loop_mpif, loop_mpi, loop_f08};
    static double ns[INTERFACES][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < INTERFACES; turn++) {
            int interface = (round + turn) % INTERFACES;
            MPI_Barrier(MPI_COMM_WORLD);
            double start = MPI_Wtime();
            loops[interface](which, rank, TIMES);
            ns[interface][round] =
                1e9 * (MPI_Wtime() - start) / TIMES / (which == PINGPONG ? 2 : 1);
        }
        for (int interface = 1; interface < INTERFACES; interface++)
            ns[interface][round] -= ns[0][round];
    }
    if (rank == 0)
        printf("%-24s%11.1f%+11.1f%+11.1f%+11.1f\n", name, median(ns[0]), median(ns[1]),
               median(ns[2]), median(ns[3]));
}

int main(void)
{
    static const char *const names[CASES] = {"pingpong.8B", "allreduce.8B", "exchange.8B"};
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("\n%-24s%11s%11s%11s%11s\n", "fortran (ns)", "C", "mpif.h", "use mpi", "mpi_f08");
    for (int which = 0; which < CASES; which++)
        time_case(which, names[which], rank);
    MPI_Finalize();
    return 0;
}
