/* Distributed graph topologies, where a rank has only its own edges. Ranks are never reordered. */
#include "api.h"
#include "base/error.h"
#include "base/memory.h"
#include "construct/construct.h"
#include "datatype/named.h"
#include "p2p/operation.h"
#include "progress/wait.h"
#include "topo/topology.h"
#include <limits.h>

struct distributed_graph {
    struct topology topology;
    bool is_weighted;
    int weights[]; /* in the order of the neighbours: the sources', and then the destinations' */
};

static struct distributed_graph *graph_new(int indegree, int outdegree, bool is_weighted)
{
    struct distributed_graph *graph =
        topology_new(MPI_DIST_GRAPH, sizeof *graph + ((size_t)indegree + outdegree) * sizeof(int),
                     indegree, outdegree);
    graph->is_weighted = is_weighted;
    return graph;
}

static int check_weights(const char *name, const int *weights, int count)
{
    if (count && (!weights || weights == MPI_WEIGHTS_EMPTY))
        return error_new(MPI_ERR_ARG, "%s=%s, where %d weights or MPI_UNWEIGHTED are needed", name,
                         weights ? "MPI_WEIGHTS_EMPTY" : "NULL", count);
    for (int i = 0; weights != MPI_UNWEIGHTED && i < count; i++)
        if (weights[i] < 0)
            return error_new(MPI_ERR_ARG, "%s[%d]=%d is negative", name, i, weights[i]);
    return MPI_SUCCESS;
}

/* Halo codes list MPI_PROC_NULL for a missing neighbour, as in a grid, and other MPIs let them. */
static int check_neighbours(const char *name, const int *ranks, int count, int size)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL && (ranks[i] < 0 || ranks[i] >= size))
            return error_new(MPI_ERR_RANK, "%s[%d]=%d is not one of the ranks 0 to %d", name, i,
                             ranks[i], size - 1);
    return MPI_SUCCESS;
}

static void copy_weights(int *to, int capacity, const int *from, int count)
{
    if (to && to != MPI_UNWEIGHTED && to != MPI_WEIGHTS_EMPTY && from != MPI_UNWEIGHTED)
        topology_copy(to, capacity, from, count);
}

int api_dist_graph_create_adjacent(struct comm *comm_old, int indegree, const int sources[],
                                   const int *sourceweights, int outdegree,
                                   const int destinations[], const int *destweights,
                                   struct info *info, int reorder, struct comm **comm_dist_graph)
{
    (void)reorder;
    TRY(check_neighbours("sources", sources, indegree, comm_old->size));
    TRY(check_neighbours("destinations", destinations, outdegree, comm_old->size));
    TRY(check_weights("sourceweights", sourceweights, indegree));
    TRY(check_weights("destweights", destweights, outdegree));
    TRY(construct_prefix_synchronizing(COLLECTIVE_Dist_graph_create_adjacent, comm_old,
                                       comm_old->size, (struct shared_arguments){0},
                                       comm_dist_graph));
    struct distributed_graph *graph = graph_new(
        indegree, outdegree, sourceweights != MPI_UNWEIGHTED || destweights != MPI_UNWEIGHTED);
    topology_copy(topology_sources(&graph->topology), indegree, sources, indegree);
    topology_copy(topology_destinations(&graph->topology), outdegree, destinations, outdegree);
    copy_weights(graph->weights, indegree, sourceweights, indegree);
    copy_weights(graph->weights + indegree, outdegree, destweights, outdegree);
    (*comm_dist_graph)->topology = &graph->topology;
    comm_take_hints(*comm_dist_graph, info);
    return MPI_SUCCESS;
}

/* An edge, as seen from one of its two ranks. */
struct edge_end {
    int32_t neighbour, weight, is_outgoing;
};

/* Ends of edges, with those for or from each rank together. Counts and starts are in bytes. */
struct ends_by_rank {
    struct edge_end *ends;
    int64_t *counts, *starts;
    int64_t total; /* of ends */
};

static struct ends_by_rank ends_new(int size)
{
    int64_t *numbers = memory_array(2 * (size_t)size, sizeof *numbers);
    return (struct ends_by_rank){.counts = numbers, .starts = numbers + size};
}

static void ends_allocate(struct ends_by_rank *set, int size)
{
    int64_t bytes = 0;
    for (int rank = 0; rank < size; bytes += set->counts[rank++])
        set->starts[rank] = bytes;
    set->ends = memory_allocate(bytes);
    set->total = bytes / (int64_t)sizeof *set->ends;
}

static void ends_free(struct ends_by_rank *set)
{
    free(set->ends);
    free(set->counts);
}

/* Before ends_allocate it only counts the end. */
static void ends_add(struct ends_by_rank *set, int rank, struct edge_end end)
{
    if (set->ends)
        set->ends[(set->starts[rank] + set->counts[rank]) / sizeof end] = end;
    set->counts[rank] += sizeof end;
}

struct edge_list {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
};

static void ends_add_edges(struct ends_by_rank *set, const struct edge_list *list, int size)
{
    for (int rank = 0; rank < size; rank++)
        set->counts[rank] = 0;
    for (int i = 0, edge = 0; i < list->source_count; i++) {
        for (int end = edge + list->degrees[i]; edge < end; edge++) {
            int from = list->sources[i], to = list->destinations[edge];
            int weight = list->weights == MPI_UNWEIGHTED ? 0 : list->weights[edge];
            ends_add(set, from, (struct edge_end){to, weight, true});
            ends_add(set, to, (struct edge_end){from, weight, false});
        }
    }
}

/* How many ranks have ends for this one. */
static int count_senders(const struct ends_by_rank *out, struct comm *comm, int *senders)
{
    int *flags = memory_array(comm->size, sizeof *flags);
    for (int rank = 0; rank < comm->size; rank++)
        flags[rank] = out->counts[rank] > 0;
    int code = api_reduce_scatter_block(flags, senders, 1, named_type(MPI_INT),
                                        handle_find(HANDLE_OP, HANDLE_BITS(MPI_SUM)), comm,
                                        CALL_BLOCKING, NULL);
    free(flags);
    return code;
}

/* An all-to-all of the counts would take a message for every pair of ranks, however few edges. */
static int exchange_counts(const struct ends_by_rank *out, struct ends_by_rank *in,
                           struct comm *comm)
{
    int senders = 0;
    TRY(count_senders(out, comm, &senders));
    struct request sends, receive;
    request_init_on_stack(&sends, comm);
    for (int rank = 0; rank < comm->size; rank++) {
        struct operation send = {span_of_bytes(&out->counts[rank], sizeof *out->counts),
                                 .rank = rank};
        if (out->counts[rank])
            operation_send(&sends, &send, &send.data, SEND_STANDARD);
    }
    for (int64_t count = 0; senders > 0 && !sends.error; senders--) {
        request_init_on_stack(&receive, comm);
        operation_receive(&receive, &(struct operation){span_of_bytes(&count, sizeof count),
                                                        .rank = MPI_ANY_SOURCE});
        wait_for_request(&receive);
        request_fail(&sends, receive.error);
        if (!receive.error)
            in->counts[receive.source] = count;
    }
    wait_for_request(&sends);
    return sends.error;
}

static int exchange_ends(const struct ends_by_rank *out, struct ends_by_rank *in, struct comm *comm)
{
    TRY(exchange_counts(out, in, comm));
    ends_allocate(in, comm->size);
    return api_alltoallv(out->ends, INTEGERS(out->counts), INTEGERS(out->starts), datatype_byte,
                         in->ends, INTEGERS(in->counts), INTEGERS(in->starts), datatype_byte, comm,
                         CALL_BLOCKING, NULL);
}

/* Both ranks of repeated edges list them in the same order, which is how their messages match. */
static struct topology *graph_from_ends(const struct ends_by_rank *set, bool is_weighted)
{
    int outdegree = 0;
    for (int64_t i = 0; i < set->total; i++)
        outdegree += set->ends[i].is_outgoing;
    int indegree = (int)(set->total - outdegree), next[] = {0, indegree};
    struct distributed_graph *graph = graph_new(indegree, outdegree, is_weighted);
    for (int64_t i = 0; i < set->total; i++) {
        int place = next[set->ends[i].is_outgoing]++;
        topology_sources(&graph->topology)[place] = set->ends[i].neighbour;
        graph->weights[place] = set->ends[i].weight;
    }
    return &graph->topology;
}

static int check_edges(const struct edge_list *list, int size)
{
    int64_t count = 0;
    for (int i = 0; i < list->source_count; i++)
        count += list->degrees[i];
    if (count > INT_MAX)
        return error_new(MPI_ERR_ARG, "degrees add up to more than %d edges", INT_MAX);
    TRY(topology_check_ranks("sources", list->sources, list->source_count, size));
    TRY(topology_check_ranks("destinations", list->destinations, (int)count, size));
    return check_weights("weights", list->weights, (int)count);
}

/* The edges travel on a communicator of their own, so that this counts as one collective call. */
int api_dist_graph_create(struct comm *comm_old, int n, const int sources[], const int degrees[],
                          const int destinations[], const int *weights, struct info *info,
                          int reorder, struct comm **comm_dist_graph)
{
    (void)reorder;
    const struct edge_list list = {n, sources, degrees, destinations, weights};
    int size = comm_old->size;
    struct comm *carrier;
    TRY(check_edges(&list, size));
    TRY(construct_prefix(COLLECTIVE_Dist_graph_create, comm_old, size, &carrier));
    struct ends_by_rank out = ends_new(size), in = ends_new(size);
    ends_add_edges(&out, &list, size);
    ends_allocate(&out, size);
    ends_add_edges(&out, &list, size);
    int code = exchange_ends(&out, &in, carrier);
    if (!code)
        code = construct_prefix(COLLECTIVE_Dist_graph_create, carrier, size, comm_dist_graph);
    if (!code) {
        (*comm_dist_graph)->topology = graph_from_ends(&in, weights != MPI_UNWEIGHTED);
        comm_take_hints(*comm_dist_graph, info);
    }
    ends_free(&out);
    ends_free(&in);
    object_release(&carrier->object);
    return code;
}

int api_dist_graph_neighbors_count(struct comm *comm, int *indegree, int *outdegree, int *weighted)
{
    TRY(topology_check(comm, MPI_DIST_GRAPH));
    *indegree = comm->topology->indegree;
    *outdegree = comm->topology->outdegree;
    *weighted = ((const struct distributed_graph *)comm->topology)->is_weighted;
    return MPI_SUCCESS;
}

int api_dist_graph_neighbors(struct comm *comm, int maxindegree, int sources[], int *sourceweights,
                             int maxoutdegree, int destinations[], int *destweights)
{
    int indegree, outdegree, is_weighted;
    TRY(api_dist_graph_neighbors_count(comm, &indegree, &outdegree, &is_weighted));
    topology_copy(sources, maxindegree, topology_sources(comm->topology), indegree);
    topology_copy(destinations, maxoutdegree, topology_destinations(comm->topology), outdegree);
    if (is_weighted) {
        const int *weights = ((const struct distributed_graph *)comm->topology)->weights;
        copy_weights(sourceweights, maxindegree, weights, indegree);
        copy_weights(destweights, maxoutdegree, weights + indegree, outdegree);
    }
    return MPI_SUCCESS;
}
