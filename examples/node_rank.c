/* Finds each rank's position on its node, as one would to choose a GPU: ranks
 * with the same host name get the same colour in MPI_Comm_split. The result
 * must be congruent with the shared-memory split of MPI_Comm_split_type. */
#include "check.h"

#include <string.h>

int main(int argc, char **argv)
{
    int rank, size, length = -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    char(*hosts)[MPI_MAX_PROCESSOR_NAME] = calloc(size, sizeof *hosts);
    MPI_Get_processor_name(hosts[rank], &length);
    CHECK(length > 0 && (size_t)length == strlen(hosts[rank]));
    for (int owner = 0; owner < size; owner++)
        MPI_Bcast(hosts[owner], MPI_MAX_PROCESSOR_NAME, MPI_CHAR, owner, MPI_COMM_WORLD);

    /* The colour is the number of ranks whose host name sorts before ours. */
    int colour = 0, neighbours = 0, earlier_neighbours = 0;
    for (int peer = 0; peer < size; peer++) {
        int order = strcmp(hosts[peer], hosts[rank]);
        colour += order < 0;
        neighbours += order == 0;
        earlier_neighbours += order == 0 && peer < rank;
    }
    free(hosts);

    MPI_Comm by_name, by_memory;
    int node_rank, node_size, relation;
    MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &by_name);
    MPI_Comm_rank(by_name, &node_rank);
    MPI_Comm_size(by_name, &node_size);
    CHECK(node_rank == earlier_neighbours);
    CHECK(node_size == neighbours);

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &by_memory);
    MPI_Comm_compare(by_name, by_memory, &relation);
    CHECK(relation == MPI_CONGRUENT);
    MPI_Comm_free(&by_memory);
    MPI_Comm_free(&by_name);

    MPI_Finalize();
    if (rank == 0)
        printf("ok %d of %d ranks on the first node\n", node_size, size);
    return 0;
}
