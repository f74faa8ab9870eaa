/* Joining the job and leaving it, each once, however MPI_Init and sessions overlap or follow each
 * other. A process that has used sessions may yet open another, so it stays until it exits. */
#include "world/membership.h"
#include "base/error.h"
#include "base/process.h"
#include "base/settings.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "check/crash.h"
#include "coll/coll.h"
#include "construct/connection.h"
#include "construct/presence.h"
#include "diagnosis/watch.h"
#include "fault/death.h"
#include "fault/fault.h"
#include "gpu/ipc.h"
#include "observe/observe.h"
#include "p2p/endpoint.h"
#include "p2p/pass/dispatch.h"
#include "progress/thread.h"
#include "progress/wait.h"
#include "transport/transport.h"
#include "world/port.h"
#include "world/service.h"
#include "world/world.h"
#include <assert.h>
#include <stdio.h>
#include <stdio_ext.h>

static bool stays_until_exit, is_exiting;
/* MPI_Finalize has waited for all ranks, and this one has not left the job since. */
static bool has_passed_barrier;

static void disown_child(void)
{
    world_is_forked = true;
    lock_reset(&this_call.lock);
}

int membership_refuse_child(void)
{
    if (!world_is_forked)
        return MPI_SUCCESS;
    return error_new(MPI_ERR_OTHER, "called in a child that the rank has forked, which is no rank "
                                    "and may make only local calls");
}

static void join(bool is_for_session)
{
    process_reserve_standard_descriptors();
    settings_read();
    bootstrap_start();
    observe_start();
    if (job.rank == 0)
        settings_warn_of_misspellings();
    /* Under a launcher stdout may be a pipe, where libc would hold lines back, and lose them if the
     * job is stopped. */
    if (job.has_launcher && !__flbf(stdout) && __fbufsize(stdout) != 1)
        setlinebuf(stdout);
    watch_start();
    fault_start();
    dispatch_start(is_for_session);
    comm_start_world();
    crash_start();
    fault_listen();
    observe_joined();
    world_has_joined = true;
    pthread_atfork(NULL, NULL, disown_child);
}

static int meet(void *comm)
{
    return coll_barrier(COLLECTIVE_Finalize, comm);
}

static int final_barrier(void)
{
    if (bootstrap_ends_without_barriers())
        return MPI_SUCCESS;
    if (job.outlives_ranks) {
        deaths_await_survivors();
        return MPI_SUCCESS;
    }
    int code = coll_insist(&comm_world, meet, &comm_world);
    if (!failure_stops(&comm_world, NEEDS_NO_RANK))
        return code;
    /* The rank that has revoked it has entered no barrier there, so none has passed one. */
    static struct comm *spare;
    spare = spare ? spare : comm_new_spare_world();
    return meet(spare);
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
        progress_thread_stop();
        return;
    }
    presence_leave();
    if (!has_passed_barrier)
        final_barrier();
    has_passed_barrier = false;
    ports_close();
    services_withdraw();
    connections_drain();
    watch_finish();
    ipc_unmap_all();
    final_barrier(); /* a report on what is left over needs the others alive */
    progress_thread_stop();
    transports_finish();
    observe_finish();
    bootstrap_finish();
}

static void leave_at_exit(void)
{
    if (world_is_forked)
        return;
    call_lock();
    is_exiting = true; /* a later exit handler may yet call MPI_Finalize or close a session */
    this_call.function = "exit";
    this_call.site = __builtin_return_address(0);
    if (!world_users)
        leave();
    progress_thread_stop();
    call_unlock();
}

static void stay_until_exit(void)
{
    if (!stays_until_exit && atexit(leave_at_exit))
        error_die("cannot register an exit handler");
    stays_until_exit = true;
}

void membership_add_world(void)
{
    if (world_has_joined)
        presence_await_all();
    else
        join(false);
    world_users++;
}

/* After MPI_Finalize, this takes the rank back into its job. */
static void announce_session(void)
{
    if (job.has_finished)
        observe_joined();
    bootstrap_ask_registry(REGISTRY_SESSION, job.rank);
}

int membership_add_session(void)
{
    if (job.has_finished && placement_host_count() > 1 && (is_exiting || !transports_resume()))
        return error_new(MPI_ERR_UNSUPPORTED_OPERATION,
                         "MPI_Finalize has closed the network; open the first session before it, "
                         "or start the job with Tutti's mpiexec");
    if (!world_has_joined)
        join(true);
    else if (job.has_registry && !world_has_had_sessions)
        announce_session();
    world_users++;
    world_has_had_sessions = true;
    stay_until_exit();
    return MPI_SUCCESS;
}

int membership_finalize(void)
{
    int code = final_barrier();
    has_passed_barrier = true;
    /* Leaving takes all ranks, so if one stays for the sake of its sessions, all do. */
    if (job.has_registry && bootstrap_ask_registry(REGISTRY_ASK, job.rank) & REGISTRY_HAS_SESSIONS)
        stay_until_exit();
    return code;
}

void membership_remove_user(void)
{
    assert(world_users > 0 && !world_is_forked);
    lock_forbid_fast_drop(&this_call.lock); /* the fast path assumes that MPI is open */
    if (--world_users == 0 && (!stays_until_exit || is_exiting))
        leave();
}
