/* Making a communicator of a given group. It takes the context id of the group's rank 0. */
#include "api.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "construct/construct.h"
#include "p2p/p2p.h"

struct proposal {
    uint64_t context;
    uint64_t group_hash;
};

static int rank_in_comm(const struct comm *comm, const struct group *group, int member)
{
    return group_rank_of(comm->group, group_peer(group, member));
}

static int check_subgroup(const struct comm *comm, const struct group *group)
{
    for (int member = 0; member < group->size; member++)
        if (rank_in_comm(comm, group, member) == MPI_UNDEFINED)
            return error_new(MPI_ERR_GROUP, "rank %d of group=%#x is not in %s", member,
                             group->object.handle, comm_name(comm));
    return MPI_SUCCESS;
}

/* Of ranks in `comm`, since each process has its own numbers for its peers. */
static uint64_t hash_group(const struct comm *comm, const struct group *group)
{
    uint64_t hash = HASH_START;
    for (int member = 0; member < group->size; member++)
        hash = hash_bytes(hash, &(int){rank_in_comm(comm, group, member)}, sizeof(int));
    return hash;
}

static int join_group(struct comm *comm, struct group *group, const struct proposal *proposals,
                      struct comm **newcomm)
{
    for (int member = 0; member < group->size; member++) {
        int rank = rank_in_comm(comm, group, member);
        if (proposals[rank].group_hash != proposals[comm->rank].group_hash)
            return error_new(MPI_ERR_GROUP,
                             "rank %d of %s is in group=%#x, but passed another group", rank,
                             comm_name(comm), group->object.handle);
    }
    *newcomm = construct_child(comm, group, proposals[rank_in_comm(comm, group, 0)].context);
    return MPI_SUCCESS;
}

/* An allgather, because the ranks may pass several disjoint groups. */
int api_comm_create(struct comm *comm, struct group *group, struct comm **newcomm)
{
    TRY(check_subgroup(comm, group));
    struct proposal mine = {comm_new_context(), hash_group(comm, group)};
    struct proposal *proposals = memory_array(comm->size, sizeof mine);
    int code = coll_allgather_bytes(COLLECTIVE_Comm_create, &mine, proposals, sizeof mine, comm);
    *newcomm = NULL;
    if (!code && group->rank != MPI_UNDEFINED)
        code = join_group(comm, group, proposals, newcomm);
    free(proposals);
    return code;
}

int api_comm_create_inter(struct comm *comm, struct group *group, struct comm **newcomm)
{
    TRY(check_subgroup(comm, group));
    return construct_split(COLLECTIVE_Comm_create, comm,
                           group->rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, group->rank, newcomm);
}

/* Only the members call, so this cannot be a collective of `comm`. They report up a binomial tree,
 * where a member's parent is its rank without the lowest bit, and the context id comes down it.
 * After a death the living still pass every message, with an id of 0, so that none waits. */
static int share_context(struct comm *comm, const struct group *group, int tag, uint64_t *context)
{
    int me = group->rank, bit = 1, code = MPI_SUCCESS;
    for (; !(me & bit) && bit < group->size - me; bit *= 2) {
        uint64_t below = 0;
        error_keep_first(&code, p2p_receive_bytes(&below, sizeof below,
                                                  rank_in_comm(comm, group, me + bit), tag, comm,
                                                  CONTEXT_CONSTRUCTOR));
        *context = below ? *context : 0;
    }
    if (me > 0) {
        uint64_t own = *context;
        *context = 0;
        error_keep_first(&code, p2p_swap_bytes(&own, sizeof own, context, sizeof *context,
                                               rank_in_comm(comm, group, me & (me - 1)), tag, comm,
                                               CONTEXT_CONSTRUCTOR));
    }
    for (bit /= 2; bit > 0; bit /= 2)
        error_keep_first(&code, p2p_send_bytes(context, sizeof *context,
                                               rank_in_comm(comm, group, me + bit), tag, comm,
                                               CONTEXT_CONSTRUCTOR));
    return code || *context ? code : error_new(MPIX_ERR_PROC_FAILED, "a rank of group has died");
}

int api_comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **newcomm)
{
    TRY(check_subgroup(comm, group));
    *newcomm = NULL;
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    uint64_t context = comm_new_context();
    TRY(share_context(comm, group, tag, &context));
    *newcomm = construct_child(comm, group, context);
    return MPI_SUCCESS;
}
