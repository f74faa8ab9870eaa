/* The error handlers of communicators. */
#include "api.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "object/comm.h"

int api_comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn,
                               struct errhandler **errhandler)
{
    *errhandler = errhandler_new(HANDLE_COMM, (void (*)(void))comm_errhandler_fn);
    return MPI_SUCCESS;
}

int api_comm_set_errhandler(struct comm *comm, struct errhandler *errhandler)
{
    if (errhandler->function && errhandler->serves != HANDLE_COMM)
        return error_new(MPI_ERR_ERRHANDLER,
                         "errhandler=%#x is not from MPI_Comm_create_errhandler",
                         errhandler->object.handle);
    errhandler_attach(&comm->object, errhandler);
    return MPI_SUCCESS;
}

int api_comm_get_errhandler(struct comm *comm, struct errhandler **errhandler)
{
    *errhandler = comm->object.errhandler;
    object_retain(&(*errhandler)->object);
    return MPI_SUCCESS;
}

int api_comm_call_errhandler(struct comm *comm, int errorcode)
{
    if (errhandler_invoke(&comm->object, errorcode))
        return MPI_SUCCESS;
    /* The handler is one that ends the job, which the entry point does with the code returned. */
    int error_class = error_class_of(errorcode);
    const char *message = error_message_of(errorcode);
    if (error_class == MPI_SUCCESS || !error_class_name(error_class))
        error_class = MPI_ERR_OTHER;
    return error_new(error_class, "the program raised errorcode=%d (%s)", errorcode,
                     message && *message ? message : "which has no text");
}
