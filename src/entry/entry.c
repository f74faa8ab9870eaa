/* The error paths of the entry points. */
#include "entry/entry.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "check/report.h"
#include "p2p/dispute.h"

int entry_out_of_time(void)
{
    return error_new(MPI_ERR_OTHER, "called %s%s",
                     world_stage == WORLD_FINALIZED ? "after MPI_Finalize" : "before MPI_Init",
                     world_has_had_sessions ? ", and with no session open" : "");
}

/* An error with no object belongs to MPI_COMM_SELF. Before MPI 4 it belonged to MPI_COMM_WORLD, and
 * programs still set only that one's handler, so it serves while the other has the default. */
static struct object *default_target(void)
{
    if (!world_is_running())
        return NULL;
    return comm_self.object.errhandler == &errhandler_fatal ? &comm_world.object
                                                            : &comm_self.object;
}

int entry_raise(int code, struct object *target)
{
    struct object *blamed = this_call.blamed;
    int cause = code == MPI_ERR_IN_STATUS && this_call.cause ? this_call.cause : code;
    this_call.blamed = NULL;
    this_call.cause = MPI_SUCCESS;
    target = blamed ? blamed : target ? target : default_target();
    int handled = cause;
    if (!target || !errhandler_invoke(target, &handled)) {
        dispute_report_if_fatal();
        report_fatal_error(cause);
    }
    if (blamed)
        object_release(blamed);
    return handled == cause ? code : handled;
}
