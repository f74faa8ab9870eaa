/* A thread reads mpiexec's notices, so that they wake a rank that sleeps, and cost one that polls
 * no system call. */
#include "fault/death.h"
#include "base/linux.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/notice.h"
#include "p2p/endpoint.h"
#include "progress/dependency.h"
#include "transport/jobs.h"
#include <sys/socket.h>
#include <unistd.h>

/* A network cannot tell that a dead rank's last message has been read. A pass that finds nothing
 * has most likely read it, but a flood must not hold a death up for ever. */
enum { MOST_BUSY_PASSES = 1024 };

static int notice_socket;

/* The thread writes these. */
static peer_id *noticed; /* with room for all ranks */
static atomic_int noticed_count;
static atomic_uint barriers_over;

static struct {
    peer_id *peers;
    int count;
} pending;

static void *read_notices(void *unused)
{
    int32_t notice;
    while (recv(notice_socket, &notice, sizeof notice, MSG_WAITALL) == sizeof notice) {
        if (notice == NOTICE_BARRIER_OVER) {
            barriers_over++;
        } else {
            noticed[noticed_count] = notice;
            noticed_count++;
            failures.is_due = true;
        }
        transport_wake();
    }
    kill(getpid(), SIGKILL); /* the others take this rank for dead */
    return unused;
}

static void add_pending(peer_id peer)
{
    pending.peers = memory_resize(pending.peers, pending.count + 1, sizeof *pending.peers);
    pending.peers[pending.count++] = peer;
    failures.is_due = true;
}

/* Its number stands in `failures` for good, so its job is never forgotten. */
static void note_dynamic_death(int peer)
{
    dynamic_peer_add_references(peer, 1);
    add_pending(peer);
}

void deaths_listen(void)
{
    jobs_on_death = note_dynamic_death;
    noticed = memory_array(job.size, sizeof *noticed);
    notice_socket = bootstrap_take_notices();
    linux_start_thread(read_notices);
}

static bool have_drained(void)
{
    bool are_drained = true;
    for (int i = 0; i < pending.count; i++) {
        struct channel *channel = &endpoint_of(pending.peers[i])->channel;
        if (channel->transport->has_drained)
            are_drained &= channel->transport->has_drained(channel);
    }
    return are_drained;
}

bool deaths_take_effect(bool is_busy)
{
    static int taken, busy_passes;
    for (; taken < noticed_count; taken++)
        add_pending(noticed[taken]);
    if (!pending.count || !have_drained() || (is_busy && ++busy_passes < MOST_BUSY_PASSES))
        return pending.count;
    for (int i = 0; i < pending.count; i++)
        if (!peer_has_died(pending.peers[i]))
            failure_add_death(pending.peers[i]);
    pending.count = busy_passes = 0;
    return false;
}

static bool has_passed(void *count)
{
    return barriers_over != *(const unsigned *)count;
}

/* Only mpiexec's barrier will do: a rank that leaves an agreement of the ranks' own may yet be
 * asked what was decided. */
void deaths_await_survivors(void)
{
    unsigned count = barriers_over;
    struct dependency end = {.collective = collective_word(COLLECTIVE_Finalize, 0, 0),
                             .site = this_call.site};
    bootstrap_enter_quiet_barrier();
    dependency_add(&end);
    wait_until(has_passed, &count);
    dependency_remove(&end);
}
