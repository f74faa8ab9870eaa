/* On the communicators {0,1}, {1,2} and {2,0}, every rank first broadcasts to
 * its successor and only then listens to its predecessor. */
#include <mpi.h>

enum { RANKS = 3, LENGTH = 100000 };
static int outgoing[LENGTH], incoming[LENGTH];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Group everyone, pair;
    MPI_Comm comms[RANKS];
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    for (int k = 0; k < RANKS; k++) {
        int members[2] = {k, (k + 1) % RANKS};
        MPI_Group_incl(everyone, 2, members, &pair);
        MPI_Comm_create(MPI_COMM_WORLD, pair, &comms[k]);
        MPI_Group_free(&pair);
    }
    MPI_Group_free(&everyone);

    MPI_Bcast(outgoing, LENGTH, MPI_INT, 0, comms[rank]);                       /* culprit */
    MPI_Bcast(incoming, LENGTH, MPI_INT, 0, comms[(rank + RANKS - 1) % RANKS]); /* culprit */

    MPI_Finalize();
    return 0;
}
