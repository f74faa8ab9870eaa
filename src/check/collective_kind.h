/* Every collective call, by a number that goes into its messages. */
#ifndef CHECK_COLLECTIVE_KIND_H
#define CHECK_COLLECTIVE_KIND_H

#include <stdbool.h>

/* Those that make an object come between Comm_dup and Finalize. */
/* clang-format off */
#define COLLECTIVE_KINDS(X) \
    X(Barrier) X(Bcast) X(Gather) X(Gatherv) X(Scatter) X(Scatterv) X(Allgather) X(Allgatherv) \
    X(Alltoall) X(Alltoallv) X(Alltoallw) X(Reduce) X(Allreduce) X(Reduce_scatter) \
    X(Reduce_scatter_block) X(Scan) X(Exscan) \
    X(Neighbor_allgather) X(Neighbor_allgatherv) X(Neighbor_alltoall) X(Neighbor_alltoallv) \
    X(Neighbor_alltoallw) \
    X(Win_fence) X(Win_free) \
    X(File_read_all) X(File_write_all) X(File_read_ordered) X(File_write_ordered) \
    X(File_set_view) X(File_seek_shared) X(File_set_size) X(File_preallocate) X(File_sync) \
    X(File_set_atomicity) X(File_close) X(Comm_disconnect) \
    X(Comm_dup) X(Comm_split) X(Comm_split_type) X(Comm_create) X(Comm_create_group) \
    X(Cart_create) X(Cart_sub) X(Graph_create) X(Dist_graph_create) \
    X(Dist_graph_create_adjacent) X(Intercomm_create) X(Intercomm_merge) \
    X(Comm_spawn) X(Comm_accept) X(Comm_connect) X(Comm_join) \
    X(Win_create) X(Win_allocate) X(Win_allocate_shared) X(Win_create_dynamic) X(File_open) \
    X(Finalize)
/* clang-format on */

#define COLLECTIVE_ENUMERATOR(name) COLLECTIVE_##name,
enum collective_kind { COLLECTIVE_NONE, COLLECTIVE_KINDS(COLLECTIVE_ENUMERATOR) };

static inline bool collective_makes_object(enum collective_kind kind)
{
    return kind >= COLLECTIVE_Comm_dup && kind < COLLECTIVE_Finalize;
}

#endif
