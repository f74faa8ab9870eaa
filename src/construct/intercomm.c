/* Making an intercommunicator. The two leaders swap their groups, and each tells its own. */
#include "api.h"
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "construct/construct.h"
#include "p2p/p2p.h"

/* What a leader tells the other, and then of the other. With no members, the leader has failed. */
struct greeting {
    uint64_t context;
    int64_t size;
};

/* Of the two context ids, both take the lower. */
static int meet_leader(struct group *group, struct comm *bridge, int leader, int tag,
                       struct greeting *remote, process_name **names)
{
    if (leader < 0 || leader >= bridge->peer_count)
        return error_new(MPI_ERR_RANK, "remote_leader=%d is not a rank of %s, which has 0 to %d",
                         leader, comm_name(bridge), bridge->peer_count - 1);
    if (group_rank_of(group, comm_peer(bridge, leader)) != MPI_UNDEFINED)
        return error_new(MPI_ERR_RANK, "remote_leader=%d is in the local group", leader);
    struct greeting mine = {comm_new_context(), group->size};
    TRY(p2p_swap_bytes(&mine, sizeof mine, remote, sizeof *remote, leader, tag, bridge,
                       CONTEXT_BRIDGE));
    remote->context = mine.context < remote->context ? mine.context : remote->context;
    process_name *own = memory_array(group->size, sizeof *own);
    *names = memory_array(remote->size, sizeof *own);
    group_pack(group, own);
    int code =
        p2p_swap_bytes(own, mine.size * (int64_t)sizeof *own, *names,
                       remote->size * (int64_t)sizeof *own, leader, tag, bridge, CONTEXT_BRIDGE);
    free(own);
    return code;
}

static int tell_group(struct comm *local, int leader, struct greeting *remote, process_name **names)
{
    TRY(coll_bcast_bytes(COLLECTIVE_Intercomm_create, remote, sizeof *remote, leader, local, NULL));
    if (!remote->size)
        return error_new(MPI_ERR_OTHER, "the call has failed at local_leader=%d", leader);
    if (!*names)
        *names = memory_array(remote->size, sizeof **names);
    return coll_bcast_bytes(COLLECTIVE_Intercomm_create, *names,
                            remote->size * (int64_t)sizeof **names, leader, local, NULL);
}

static int join(struct comm *local, const struct greeting *greeting, const process_name *names,
                struct comm **newcomm)
{
    struct group *remote = group_unpack(names, (int)greeting->size);
    int code = MPI_SUCCESS;
    for (int rank = 0; !code && rank < remote->size; rank++)
        if (group_rank_of(local->group, group_peer(remote, rank)) != MPI_UNDEFINED)
            code = error_new(MPI_ERR_GROUP, "rank %d of the remote group is in the local one too",
                             rank);
    if (!code)
        *newcomm = construct_sides(local, local->group, remote, greeting->context);
    object_release(&remote->object);
    return code;
}

int construct_inter(struct comm *local, int leader, struct comm *bridge, int remote_leader, int tag,
                    struct comm **newcomm)
{
    struct greeting remote = {0};
    process_name *names = NULL;
    int code = MPI_SUCCESS;
    if (local->rank == leader)
        code = meet_leader(local->group, bridge, remote_leader, tag, &remote, &names);
    if (code)
        remote.size = 0;
    int told = tell_group(local, leader, &remote, &names);
    if (!code)
        code = told ? told : join(local, &remote, names, newcomm);
    free(names);
    return code;
}

int api_intercomm_create(struct comm *local_comm, int local_leader, struct comm *peer_comm,
                         int remote_leader, int tag, struct comm **newintercomm)
{
    if (local_leader < 0 || local_leader >= local_comm->size)
        return error_new(MPI_ERR_RANK, "local_leader=%d is not a rank of %s, which has 0 to %d",
                         local_leader, comm_name(local_comm), local_comm->size - 1);
    return construct_inter(local_comm, local_leader, peer_comm, remote_leader, tag, newintercomm);
}
