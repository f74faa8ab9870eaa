/* The general paths into and out of an entry point, and the raising of its error. */
#include "entry/entry.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "bootstrap/job.h"
#include "check/mode.h"
#include "check/report.h"
#include "diagnosis/disagreement.h"
#include "progress/shuffle.h"
#include "world/membership.h"
#include <stdio.h>
#include <unistd.h>

static COLD int out_of_time(void)
{
    return error_new(MPI_ERR_OTHER, "called %s%s",
                     world_stage == WORLD_FINALIZED ? "after MPI_Finalize" : "before MPI_Init",
                     world_has_had_sessions ? ", and with no session open" : "");
}

int entry_begin_slowly(enum entry_scope scope, const char *function)
{
    bool has_overlapped = call_begin(scope <= ENTRY_ANY_THREAD);
    this_call.function = function;
    if (UNLIKELY(this_call.fortran))
        this_call.site = this_call.fortran->site;
    if (scope == ENTRY_ANYTIME)
        return MPI_SUCCESS;
    observe_call_begins(function);
    if (!world_is_open())
        return out_of_time();
    if (UNLIKELY(world_is_forked))
        return scope == ENTRY_COMMUNICATING ? membership_refuse_child() : MPI_SUCCESS;
    if (scope == ENTRY_ANY_THREAD || this_call.has_interrupted)
        return MPI_SUCCESS;
    if (shuffle_is_on() && scope == ENTRY_COMMUNICATING)
        shuffle_linger();
    /* Calls on the fast path do not say whether they are exempt, and strict has none. */
    has_overlapped = call_paused_threads || (has_overlapped && check_is_strict());
    return thread_level_judge_call(has_overlapped, scope != ENTRY_LOCAL);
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

static _Noreturn void end_forked_child(int code)
{
    dprintf(STDERR_FILENO, "tutti: a child of rank %d ends: %s\n", error_rank,
            error_message_of(code));
    _exit(EXIT_FAILURE);
}

int entry_raise(int code, struct object *target)
{
    struct object *blamed = this_call.blamed;
    int cause = code == MPI_ERR_IN_STATUS && this_call.cause ? this_call.cause : code;
    this_call.blamed = NULL;
    this_call.cause = MPI_SUCCESS;
    target = blamed ? blamed : target ? target : default_target();
    int shown = error_for_program(cause), handled = shown;
    if (!target || !errhandler_invoke(target, &handled)) {
        if (world_is_forked)
            end_forked_child(cause);
        disagreement_report_if_fatal();
        if (job.outlives_ranks && target && target->kind == HANDLE_COMM &&
            target->errhandler == &errhandler_abort) {
            report_error(cause);
            api_abort((struct comm *)target, error_class_of(cause));
        }
        report_fatal_error(cause);
    }
    if (blamed)
        object_release(blamed);
    return handled == shown ? error_for_program(code) : handled;
}

int entry_end_slowly(int code, struct object *target)
{
    observe_call_ends();
    if (UNLIKELY(code)) {
        entry_forget_objects();
        code = entry_raise(code, target);
    }
    call_end(world_is_open() && !world_is_forked && !check_is_strict() && !shuffle_is_on() &&
             !own_profile && !this_call.fortran);
    return code;
}

int64_t entry_pin_array(void *objects, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        if (((struct object **)objects)[i])
            object_retain(((struct object **)objects)[i]);
    return length;
}

void entry_free_array(void *objects, int64_t pinned)
{
    for (int64_t i = 0; i < pinned; i++)
        if (((struct object **)objects)[i])
            object_release(((struct object **)objects)[i]);
    free(objects);
}
