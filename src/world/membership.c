/* Joining the job and leaving it, each once, however MPI_Init and sessions overlap or follow each
 * other. A process that has used sessions may yet open another, so it stays until it exits. */
#include "world/membership.h"
#include "base/error.h"
#include "base/settings.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "check/crash.h"
#include "coll/coll.h"
#include "construct/connection.h"
#include "observe/observe.h"
#include "p2p/dispute.h"
#include "p2p/endpoint.h"
#include "p2p/wait.h"
#include "p2p/watch.h"
#include "transport/fabric.h"
#include "transport/switchboard.h"
#include "world/port.h"
#include "world/service.h"
#include "world/world.h"
#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

int world_users;
bool world_has_joined, world_has_had_sessions;

static bool is_exiting;
static pid_t member; /* a forked child is none */

static void join(void)
{
    settings_read();
    bootstrap_start();
    observe_start();
    if (job.rank == 0)
        settings_warn_of_misspellings();
    /* Under a launcher stdout may be a pipe, where libc would hold lines back, and lose them if the
     * job is stopped. */
    if (job.has_launcher && !__flbf(stdout) && __fbufsize(stdout) != 1)
        setlinebuf(stdout);
    wait_start();
    comm_start_world();
    crash_start();
    observe_joined();
    world_has_joined = true;
    member = getpid();
}

/* A rank that is in another collective instead, and whose error returns, will come here later. */
int membership_meet_all(void)
{
    for (int first_error = MPI_SUCCESS;;) {
        struct match_key call = {.context = comm_world.context + CONTEXT_COLLECTIVE,
                                 .tag = (int)(comm_world.collective_count & INT_MAX)};
        int code = coll_barrier(COLLECTIVE_Finalize, &comm_world);
        dispute_report_if_fatal();
        first_error = first_error ? first_error : code;
        if (!abandon_find(&call))
            return first_error;
    }
}

static bool has_no_backlog(void *unused)
{
    (void)unused;
    return list_is_empty(&endpoints_backlogged);
}

static void leave(void)
{
    /* Sessions that came after MPI_Finalize had left the job need only get their frames out. */
    if (job.has_finished) {
        wait_until(has_no_backlog, NULL);
        return;
    }
    if (world_stage != WORLD_FINALIZED)
        membership_meet_all();
    ports_close();
    services_withdraw();
    connections_drain();
    watch_finish();
    membership_meet_all(); /* a report on what is left over needs the others alive */
    switchboard_close();
    fabric_finish();
    observe_finish();
    bootstrap_finish();
}

static void leave_at_exit(void)
{
    if (getpid() != member)
        return;
    call_lock();
    is_exiting = true; /* a later handler may yet end the last user */
    this_call.function = "exit";
    this_call.site = __builtin_return_address(0);
    if (!world_users)
        leave();
    this_call.function = NULL;
    call_unlock();
}

void membership_add_world(void)
{
    if (!world_has_joined)
        join();
    world_users++;
}

int membership_add_session(void)
{
    if (job.has_finished && placement_host_count() > 1)
        return error_new(
            MPI_ERR_UNSUPPORTED_OPERATION,
            "MPI_Finalize has closed the network; in a job of several hosts, the first "
            "session must start before it");
    membership_add_world();
    if (!world_has_had_sessions && atexit(leave_at_exit))
        error_die("cannot register an exit handler");
    world_has_had_sessions = true;
    return MPI_SUCCESS;
}

void membership_remove_user(void)
{
    if (--world_users == 0 && (!world_has_had_sessions || is_exiting))
        leave();
}
