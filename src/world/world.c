/* Starting and ending MPI. */
#include "world/world.h"
#include "api.h"
#include "base/error.h"
#include "base/info.h"
#include "base/settings.h"
#include "bootstrap/bootstrap.h"
#include "check/crash.h"
#include "coll/coll.h"
#include "p2p/dispute.h"
#include "p2p/wait.h"
#include "p2p/watch.h"
#include "transport/fabric.h"
#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>

enum world_stage world_stage;

static int thread_level;
static pthread_t main_thread;

static const char *thread_level_name(int level)
{
    return level == MPI_THREAD_SINGLE       ? "MPI_THREAD_SINGLE"
           : level == MPI_THREAD_FUNNELED   ? "MPI_THREAD_FUNNELED"
           : level == MPI_THREAD_SERIALIZED ? "MPI_THREAD_SERIALIZED"
           : level == MPI_THREAD_MULTIPLE   ? "MPI_THREAD_MULTIPLE"
                                            : NULL;
}

int api_init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (world_stage != WORLD_UNBORN)
        return error_new(MPI_ERR_OTHER, "MPI has already been %s",
                         world_is_running() ? "initialized" : "finalized, and cannot start again");
    if (!thread_level_name(required))
        return error_new(MPI_ERR_ARG, "required=%d is not an MPI_THREAD_ level", required);
    *provided = thread_level = required;
    main_thread = pthread_self();
    call_threads_multiple = required == MPI_THREAD_MULTIPLE;
    settings_read();
    bootstrap_start();
    /* Under a launcher stdout may be a pipe, where libc would hold lines back, and lose them if the
     * job is stopped. */
    if (job.has_launcher && !__flbf(stdout) && __fbufsize(stdout) != 1)
        setlinebuf(stdout);
    wait_start();
    comm_start_world();
    crash_start();
    info_env_fill(argc && argv ? *argc : 0, argv ? *argv : NULL, job.size,
                  thread_level_name(required));
    world_stage = WORLD_RUNNING;
    return MPI_SUCCESS;
}

int api_init(int *argc, char ***argv)
{
    return api_init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){0});
}

/* Waits for all ranks. Where one is in another collective instead and the error returns, it will
 * come here later. Returns the first such error. */
static int meet_all_ranks(void)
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

int api_finalize(void)
{
    TRY(attributes_clear(&comm_self.attributes, &comm_self.object));
    TRY(attributes_clear(&comm_world.attributes, &comm_world.object));
    /* Every rank serves its unfinished sends until all are here, and so have received theirs. */
    int code = meet_all_ranks();
    watch_finish();
    meet_all_ranks(); /* a report on what is left over needs the others alive */
    fabric_finish();
    bootstrap_finish();
    world_stage = WORLD_FINALIZED;
    if (code)
        call_blame(&comm_world.object);
    return code;
}

int api_abort(struct comm *comm, int errorcode)
{
    (void)comm; /* the rest of a job could not go on without these ranks */
    fflush(NULL);
    bootstrap_abort(errorcode);
}

int api_initialized(int *flag)
{
    *flag = world_stage != WORLD_UNBORN;
    return MPI_SUCCESS;
}

int api_finalized(int *flag)
{
    *flag = world_stage == WORLD_FINALIZED;
    return MPI_SUCCESS;
}

int api_query_thread(int *provided)
{
    *provided = thread_level;
    return MPI_SUCCESS;
}

int api_is_thread_main(int *flag)
{
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}
