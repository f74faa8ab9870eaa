/* Error handlers. */
#include "base/errhandler.h"
#include "base/call.h"
#include "base/memory.h"
#include <assert.h>
#include <mpi.h>

struct errhandler errhandler_fatal, errhandler_abort, errhandler_return;

static AT_LOAD void register_predefined(void)
{
    object_init_predefined(&errhandler_fatal.object, HANDLE_ERRHANDLER,
                           HANDLE_BITS(MPI_ERRORS_ARE_FATAL));
    object_init_predefined(&errhandler_abort.object, HANDLE_ERRHANDLER,
                           HANDLE_BITS(MPI_ERRORS_ABORT));
    object_init_predefined(&errhandler_return.object, HANDLE_ERRHANDLER,
                           HANDLE_BITS(MPI_ERRORS_RETURN));
}

static void destroy(struct object *object)
{
    free(object);
}

struct errhandler *errhandler_new(enum handle_kind serves, void (*function)(void))
{
    struct errhandler *errhandler = memory_allocate(sizeof *errhandler);
    *errhandler = (struct errhandler){.serves = serves, .function = function};
    object_init(&errhandler->object, HANDLE_ERRHANDLER, destroy);
    return errhandler;
}

void errhandler_attach(struct object *object, struct errhandler *errhandler)
{
    object_retain(&errhandler->object);
    if (object->errhandler)
        object_release(&object->errhandler->object);
    object->errhandler = errhandler;
}

/* It gets copies, since another thread may free the handler or the object while it runs. */
static void run_callback(struct errhandler errhandler, uint32_t handle, int code)
{
    assert(errhandler.serves == HANDLE_COMM);
    MPI_Comm comm = HANDLE_AS(MPI_Comm, handle);
    struct call saved = call_suspend();
    ((MPI_Comm_errhandler_function *)errhandler.function)(&comm, &code);
    call_resume(saved);
}

bool errhandler_invoke(struct object *object, int code)
{
    const struct errhandler *errhandler = object->errhandler;
    if (!errhandler || !errhandler->function)
        return errhandler == &errhandler_return;
    run_callback(*errhandler, object->handle, code);
    return true;
}
