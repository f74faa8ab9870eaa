/* The two leaders swap summaries of their groups and then the members, and each passes both on to
 * its own group. Within one job a member travels as its process name. Between jobs it travels as
 * its address, for which it starts to listen only now. */
#include "construct/handshake.h"
#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "construct/connection.h"
#include "transport/jobs.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The last byte is the version of the protocol between jobs. */
#define PROTOCOL_MAGIC 0x7475747469000001U

enum { GROUP_LIMIT = 1 << 24 };

struct summary {
    uint64_t magic, context;
    uint64_t job, machine; /* the one that holds the whole group, or else 0 */
    int64_t size;
};

/* What a leader tells its group after the swap of summaries. */
union outline {
    struct {
        int16_t error_class;
        bool spans_jobs, spans_machines;
        int32_t remote_size;
    };
    uint64_t bits;
};

/* What it tells them after the swap of members. */
struct members {
    int64_t error_class;
    uint64_t context;
    uint64_t each[]; /* process names or addresses */
};

struct handshake {
    enum collective_kind kind;
    struct comm *local;
    int leader;
    const struct bridge *bridge;
    union outline outline;
    uint64_t context; /* at the leader */
};

static struct summary summary_of(const struct group *group)
{
    struct summary summary = {PROTOCOL_MAGIC, comm_new_context(), job.id, socket_machine(),
                              group->size};
    for (int rank = 0; rank < group->size; rank++) {
        peer_id peer = group_peer(group, rank);
        if (peer_is_dynamic(peer))
            summary.job = 0;
        if (peer_is_dynamic(peer)
                ? dynamic_peer_of(peer)->address.socket.machine != socket_machine()
                : !peer_is_on_this_machine(peer))
            summary.machine = 0;
    }
    return summary;
}

/* Both leaders take the lower of their two context ids. */
static int swap_summaries(struct handshake *handshake)
{
    struct summary mine = summary_of(handshake->local->group), theirs;
    TRY(handshake->bridge->code);
    TRY(handshake->bridge->swap(handshake->bridge, &mine, sizeof mine, &theirs, sizeof theirs));
    if (theirs.magic != mine.magic || theirs.size < 1 || theirs.size > GROUP_LIMIT)
        return error_new(MPI_ERR_OTHER, "the other side is not this version of Tutti");
    handshake->outline.spans_jobs = !mine.job || mine.job != theirs.job;
    handshake->outline.spans_machines = !mine.machine || mine.machine != theirs.machine;
    handshake->outline.remote_size = (int32_t)theirs.size;
    handshake->context = mine.context < theirs.context ? mine.context : theirs.context;
    return MPI_SUCCESS;
}

/* Any rank may be the one whose error ends the job, so each learns the leader's cause. */
static int share_failure(const struct handshake *handshake, int code, int error_class)
{
    char message[ERROR_MESSAGE_BYTES] = "";
    if (code)
        snprintf(message, sizeof message, "%s", error_message_of(code));
    TRY(coll_bcast_bytes(handshake->kind, message, sizeof message, handshake->leader,
                         handshake->local));
    return code ? code
                : error_new(error_class_from_wire(error_class),
                            "rank %d, which leads the group, has failed in %s", handshake->leader,
                            message);
}

/* The other ranks give zeros, so the maximum is the leader's outline. Unlike a broadcast it holds
 * the leader back until its group is here, and so no rank of either group leaves early. */
static int share_outline(struct handshake *handshake)
{
    union outline *outline = &handshake->outline;
    int code =
        handshake->local->rank == handshake->leader ? swap_summaries(handshake) : MPI_SUCCESS;
    outline->error_class = (int16_t)error_class_to_wire(error_class_of(code));
    TRY(coll_max(handshake->kind, &outline->bits, 1, handshake->local, NULL));
    return outline->error_class ? share_failure(handshake, code, outline->error_class) : code;
}

static int list_own_members(const struct handshake *handshake, void *own)
{
    if (!handshake->outline.spans_jobs) {
        group_pack(handshake->local->group, own);
        return MPI_SUCCESS;
    }
    if (!jobs_listen(handshake->outline.spans_machines))
        error_die("cannot listen for other jobs: %s", strerror(errno));
    return coll_allgather_bytes(handshake->kind, &own_address, own, sizeof own_address,
                                handshake->local);
}

static int swap_members(const struct handshake *handshake, int64_t bytes_each, void *own,
                        struct members *remote)
{
    int64_t bytes = handshake->outline.remote_size * bytes_each;
    TRY(list_own_members(handshake, own));
    int code = MPI_SUCCESS;
    if (handshake->local->rank == handshake->leader)
        code = handshake->bridge->swap(handshake->bridge, own, handshake->local->size * bytes_each,
                                       remote->each, bytes);
    remote->error_class = error_class_to_wire(error_class_of(code));
    remote->context = handshake->context;
    TRY(coll_bcast_bytes(handshake->kind, remote, (int64_t)sizeof *remote + bytes,
                         handshake->leader, handshake->local));
    return remote->error_class ? share_failure(handshake, code, (int)remote->error_class) : code;
}

static int join(const struct handshake *handshake, const void *own, const struct members *theirs,
                struct comm **newcomm)
{
    struct comm *local = handshake->local;
    int size = (int)handshake->outline.remote_size, code = MPI_SUCCESS;
    if (handshake->outline.spans_jobs) /* our own group's addresses may have changed */
        object_release(&connection_learn_group(own, local->size)->object);
    struct group *remote =
        handshake->outline.spans_jobs
            ? connection_learn_group((const struct peer_address *)theirs->each, size)
            : group_unpack(theirs->each, size);
    for (int rank = 0; !code && rank < remote->size; rank++)
        if (group_rank_of(local->group, group_peer(remote, rank)) != MPI_UNDEFINED)
            code = error_new(MPI_ERR_GROUP, "rank %d of the remote group is in the local one too",
                             rank);
    if (!code)
        *newcomm = construct_sides(local, local->group, remote, theirs->context);
    object_release(&remote->object);
    return code || !handshake->outline.spans_jobs ? code : connection_establish(*newcomm);
}

int construct_by_handshake(enum collective_kind kind, struct comm *local, int leader,
                           const struct bridge *bridge, struct comm **newcomm)
{
    struct handshake handshake = {.kind = kind, .local = local, .leader = leader, .bridge = bridge};
    const char *name = kind == COLLECTIVE_Intercomm_create ? "local_leader" : "root";
    TRY(construct_agree(kind, local, (struct shared_arguments){1 + (uint64_t)leader, name}));
    TRY(share_outline(&handshake));
    int64_t bytes_each =
        handshake.outline.spans_jobs ? sizeof(struct peer_address) : sizeof(process_name);
    void *own = memory_array(local->size, bytes_each);
    struct members *remote =
        memory_array(1, sizeof *remote + handshake.outline.remote_size * bytes_each);
    int code = swap_members(&handshake, bytes_each, own, remote);
    if (!code)
        code = join(&handshake, own, remote, newcomm);
    free(own);
    free(remote);
    return code;
}
