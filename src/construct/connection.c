/* Connecting to other jobs, and noticing their loss. A job lives or dies as a whole, so one open
 * connection to each is enough; but where ranks die alone, it takes one to each process. */
#include "construct/connection.h"
#include "base/memory.h"
#include "base/process.h"
#include "bootstrap/spawned_job.h"
#include "coll/coll.h"
#include "net/election.h"
#include "p2p/send.h"
#include "progress/dependency.h"
#include "progress/wait.h"
#include "transport/jobs.h"
#include <stdio.h>
#include <unistd.h>

/* For the rank that spawned a failed job, and so knows its exit status, to speak first. */
enum { DEFERENCE_MILLISECONDS = 150, SILENCE_SECONDS = 5 };

struct group *connection_learn_group(const struct peer_address *addresses, int size)
{
    peer_id *members = memory_array(size, sizeof *members);
    for (int rank = 0; rank < size; rank++)
        members[rank] = dynamic_peer_learn(&addresses[rank]);
    endpoints_cover_dynamic_peers();
    struct group *group = group_new(members, size);
    free(members);
    return group;
}

static bool group_meets(const struct group *group, const struct other_job *other)
{
    for (int rank = 0; rank < group->size; rank++) {
        peer_id peer = group_peer(group, rank);
        if (peer_is_dynamic(peer) && dynamic_peer_of(peer)->job == other)
            return true;
    }
    return false;
}

static const struct comm *find_comm_with(const struct other_job *other)
{
    for (uint32_t i = 0; i < handle_tables[HANDLE_COMM].used; i++) {
        const struct comm *comm = (struct comm *)handle_tables[HANDLE_COMM].slots[i].object;
        if (comm && comm->group &&
            (group_meets(comm->group, other) || group_meets(comm->peers, other)))
            return comm;
    }
    return NULL;
}

static void end_if_connected(const struct other_job *other)
{
    const struct comm *comm = find_comm_with(other);
    if (!comm)
        return;
    process_flush_streams();
    if (!spawned_jobs_failure())
        process_pause((int64_t)DEFERENCE_MILLISECONDS * MILLISECOND);
    if (election_claim_failure())
        fprintf(stderr,
                "tutti: rank %d: another job, which this one is connected to by %s, has died or "
                "cannot be reached (its rank %d: %s)\n",
                job.rank, comm_name(comm), dynamic_peer_of(other->broken_peer)->address.rank,
                strerror(other->cause));
    else
        process_pause((int64_t)SILENCE_SECONDS * SECOND);
    bootstrap_abort(spawned_jobs_failure() ? spawned_jobs_failure() : EXIT_FAILURE);
}

static bool have_connected(void *unused)
{
    (void)unused;
    return !jobs_are_connecting();
}

int connection_establish(struct comm *comm)
{
    const struct comm *whole = comm_whole(comm);
    jobs_on_loss = end_if_connected;
    for (int i = 0; i < whole->size; i++) {
        /* Each rank starts elsewhere, to spread the load. */
        peer_id peer = comm_peer(whole, (whole->rank + whole->size / 2 + i) % whole->size);
        if (peer_is_dynamic(peer) && (job.outlives_ranks || !dynamic_peer_of(peer)->job->outgoing))
            jobs_connect(peer);
    }
    dependency_await_outside(have_connected, NULL);
    /* A job that finished before we had called it would seem to have died. */
    return coll_barrier(COLLECTIVE_Intercomm_create, comm_whole(comm));
}

static bool is_listening(const struct endpoint *endpoint)
{
    if (!peer_is_dynamic(endpoint->channel.peer))
        return false;
    const struct other_job *other = dynamic_peer_of(endpoint->channel.peer)->job;
    return !other->has_finished && !other->broken_at;
}

static bool are_drained(void *unused)
{
    (void)unused;
    LIST_FOR_EACH(link, &sends_awaiting_cts) {
        if (is_listening(((struct send *)link)->endpoint))
            return false;
    }
    LIST_FOR_EACH(link, &endpoints_backlogged) {
        if (is_listening(CONTAINER_OF(link, struct endpoint, backlogged)))
            return false;
    }
    return !jobs_have_unsent(NULL);
}

void connections_drain(void)
{
    if (other_job_count)
        dependency_await_outside(are_drained, NULL);
}
