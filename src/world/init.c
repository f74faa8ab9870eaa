/* The world model: MPI_Init, MPI_Finalize and the questions about them. */
#include "api.h"
#include "base/error.h"
#include "base/info.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "fault/fault.h"
#include "object/comm.h"
#include "world/membership.h"
#include "world/spawn.h"
#include "world/world.h"
#include <unistd.h>

static int thread_level;
static pthread_t main_thread;

int api_init_thread(int *argc, char ***argv, int required, int *provided)
{
    TRY(membership_refuse_child());
    if (world_stage != WORLD_UNBORN)
        return error_new(MPI_ERR_OTHER, "MPI has already been %s",
                         world_is_running() ? "initialized" : "finalized, and cannot start again");
    if (!thread_level_name(required))
        return error_new(MPI_ERR_ARG, "required=%d is not an MPI_THREAD_ level", required);
    *provided = thread_level = required;
    main_thread = pthread_self();
    thread_level_add_user(required, false, !world_is_open());
    membership_add_world();
    info_env_fill(argc && argv ? *argc : 0, argv ? *argv : NULL, job.size,
                  thread_level_name(required));
    world_stage = WORLD_RUNNING;
    return spawn_meet_parent();
}

static int check_running(void)
{
    if (world_is_running())
        return MPI_SUCCESS;
    return error_new(MPI_ERR_OTHER, "it needs MPI_Init, and only sessions are open");
}

int api_finalize(void)
{
    TRY(check_running());
    if (world_is_forked) {
        world_stage = WORLD_FINALIZED;
        return MPI_SUCCESS;
    }
    TRY(attributes_clear(&comm_self.attributes, &comm_self.object));
    TRY(attributes_clear(&comm_world.attributes, &comm_world.object));
    /* Every rank serves its unfinished sends until all are here, and so have received theirs. */
    int code = membership_finalize();
    world_stage = WORLD_FINALIZED;
    membership_remove_user();
    if (code)
        call_blame(&comm_world.object);
    return code;
}

int api_abort(struct comm *comm, int errorcode)
{
    process_flush_streams();
    if (world_is_forked)
        _exit(errorcode);
    if (job.outlives_ranks && comm && world_is_open())
        fault_abort(comm, errorcode);
    bootstrap_abort(errorcode); /* the rest of the job could not go on without these ranks */
}

int api_query_thread(int *provided)
{
    *provided = world_is_running() ? thread_level : MPI_THREAD_MULTIPLE;
    return MPI_SUCCESS;
}

int api_is_thread_main(int *flag)
{
    TRY(check_running());
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}
