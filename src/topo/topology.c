/* Making and checking topologies of any kind. */
#include "topo/topology.h"
#include "api.h"
#include "base/error.h"
#include "base/memory.h"

void *topology_new(int kind, size_t bytes, int indegree, int outdegree)
{
    bytes += ((size_t)indegree + outdegree) * sizeof(int);
    struct topology *topology = memory_array(1, bytes);
    *topology = (struct topology){bytes, kind, indegree, outdegree};
    return topology;
}

int topology_check(const struct comm *comm, int kind)
{
    if (comm->topology && comm->topology->kind == kind)
        return MPI_SUCCESS;
    return error_new(MPI_ERR_TOPOLOGY, "comm=%s has no %s topology", comm_name(comm),
                     kind == MPI_CART    ? "Cartesian"
                     : kind == MPI_GRAPH ? "graph"
                                         : "distributed graph");
}

int topology_check_ranks(const char *name, const int *ranks, int count, int size)
{
    if (!ranks && count)
        return error_new(MPI_ERR_ARG, "%s=NULL, where an array is needed", name);
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return error_new(MPI_ERR_RANK, "%s[%d]=%d is not one of the graph's ranks, 0 to %d",
                             name, i, ranks[i], size - 1);
    return MPI_SUCCESS;
}

void topology_copy(int *to, int capacity, const int *from, int count)
{
    for (int i = 0; i < capacity && i < count; i++)
        to[i] = from[i];
}

int api_topo_test(struct comm *comm, int *status)
{
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
