/* Two ranks make the same two short broadcasts in opposite order. */
#include <mpi.h>

enum { LENGTH = 10 };
static int from_zero[LENGTH], from_one[LENGTH];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    if (rank == 0) {
        MPI_Bcast(from_zero, LENGTH, MPI_INT, 0, MPI_COMM_WORLD); /* culprit */
        MPI_Bcast(from_one, LENGTH, MPI_INT, 1, MPI_COMM_WORLD);  /* culprit */
    } else {
        MPI_Bcast(from_one, LENGTH, MPI_INT, 1, MPI_COMM_WORLD);  /* culprit */
        MPI_Bcast(from_zero, LENGTH, MPI_INT, 0, MPI_COMM_WORLD); /* culprit */
    }

    MPI_Finalize();
    return 0;
}
