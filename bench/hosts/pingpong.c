/* Round trips between two ranks, through MPI. */
#include "round_trips.h"

static void trip(int rank, const char *out, char *in, int bytes)
{
    if (rank == 0)
        MPI_Send(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(out, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    time_round_trips(trip);
    MPI_Finalize();
    return 0;
}
