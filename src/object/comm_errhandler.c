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
    TRY(errhandler_set(&comm->object, errhandler));
    if (comm->whole) /* for the requests that outlast an intercommunicator */
        errhandler_attach(&comm->whole->object, errhandler);
    return MPI_SUCCESS;
}

int api_comm_get_errhandler(struct comm *comm, struct errhandler **errhandler)
{
    return errhandler_get(&comm->object, errhandler);
}

int api_comm_call_errhandler(struct comm *comm, int errorcode)
{
    return errhandler_call(&comm->object, errorcode);
}
