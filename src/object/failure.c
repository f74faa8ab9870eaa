/* Keeping the deaths and revocations, and finding those of one communicator. */
#include "object/failure.h"
#include "base/error.h"
#include "base/memory.h"
#include "net/dynamic_peer.h"
#include <search.h>
#include <string.h>

struct failures failures;

static bool *is_dead; /* by peer */
static int peer_limit;
static void *revoked_contexts;

void failure_add_death(peer_id peer)
{
    if (peer >= peer_limit) {
        int limit = 2 * dynamic_peer_limit();
        is_dead = memory_resize(is_dead, limit, sizeof *is_dead);
        memset(is_dead + peer_limit, 0, limit - peer_limit);
        failures.peers = memory_resize(failures.peers, peer_limit = limit, sizeof(peer_id));
    }
    is_dead[peer] = true;
    failures.peers[failures.count++] = peer;
    failures.count_in_job += !peer_is_dynamic(peer);
    failures.epoch++;
}

bool peer_has_died(peer_id peer)
{
    return peer < peer_limit && is_dead[peer];
}

static int compare_contexts(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left / CONTEXT_STEP;
    uint64_t other = *(const uint64_t *)right / CONTEXT_STEP;
    return (one > other) - (one < other);
}

bool context_is_revoked(uint64_t context)
{
    return tfind(&context, &revoked_contexts, compare_contexts);
}

bool failure_add_revocation(uint64_t context)
{
    if (context_is_revoked(context))
        return false;
    if (!tsearch(memory_copy_of(&context, sizeof context), &revoked_contexts, compare_contexts))
        error_die("out of memory");
    failures.epoch++;
    return true;
}

static bool has_member(struct comm *comm, peer_id peer)
{
    return group_rank_of(comm->group, peer) != MPI_UNDEFINED ||
           (comm_is_inter(comm) && group_rank_of(comm->peers, peer) != MPI_UNDEFINED);
}

struct comm_faults *comm_review(struct comm *comm)
{
    struct comm_faults *faults = &comm->faults;
    if (faults->epoch == failures.epoch)
        return faults;
    faults->epoch = failures.epoch;
    for (; faults->reviewed < failures.count; faults->reviewed++) {
        if (has_member(comm, failures.peers[faults->reviewed])) {
            faults->latest = failures.peers[faults->reviewed];
            faults->dead++;
        }
    }
    if (!faults->is_revoked && context_is_revoked(comm->context)) {
        faults->is_revoked = true;
        failures.is_due = true; /* the news may have come before the communicator was made */
    }
    return faults;
}

struct group *comm_dead_group(struct comm *comm, int count)
{
    peer_id *members = memory_array(count + 1, sizeof *members);
    for (int i = 0, found = 0; found < count; i++)
        if (has_member(comm, failures.peers[i]))
            members[found++] = failures.peers[i];
    struct group *group = group_new(members, count);
    free(members);
    group_join_session(group, comm->group->session);
    return group;
}

bool failure_judge(struct comm *comm, peer_id needed)
{
    if (needed >= 0 && peer_has_died(needed))
        return true;
    if (!comm)
        return false;
    const struct comm_faults *faults = comm_review(comm);
    if (faults->is_revoked || !faults->dead)
        return faults->is_revoked;
    return needed == NEEDS_ALL_RANKS || (comm->owner && comm->owner->kind != HANDLE_COMM) ||
           (needed == NEEDS_ANY_RANK && faults->dead > faults->acknowledged);
}

int failure_error(struct comm *comm, peer_id needed)
{
    if (comm && comm_review(comm)->is_revoked)
        return error_new(MPIX_ERR_REVOKED, "%s has been revoked", comm_name(comm));
    peer_id dead = !comm || (needed >= 0 && peer_has_died(needed)) ? needed : comm->faults.latest;
    if (peer_is_dynamic(dead))
        return error_new(MPIX_ERR_PROC_FAILED, "rank %d of another job has died",
                         dynamic_peer_of(dead)->address.rank);
    return error_new(MPIX_ERR_PROC_FAILED, "rank %d of MPI_COMM_WORLD has died", dead);
}
