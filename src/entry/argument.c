/* The messages for bad arguments. */
#include "entry/argument.h"
#include "base/error.h"
#include <inttypes.h>
#include <stdio.h>

int argument_null(const char *name)
{
    return error_new(MPI_ERR_ARG, "%s=NULL, where an address is needed", name);
}

int argument_negative(int error_class, const char *name, int64_t value)
{
    return error_new(error_class, "%s=%" PRId64 " is negative", name, value);
}

int argument_bad_rank(int error_class, const char *name, int rank, const struct comm *comm)
{
    return error_new(error_class, "%s=%d is not a rank of %s%s, which has ranks 0 to %d", name,
                     rank, comm_is_inter(comm) ? "the remote group of " : "", comm_name(comm),
                     comm->peer_count - 1);
}

int argument_bad_handle(enum handle_kind kind, const char *name, uintptr_t handle)
{
#define KIND(NAME, error_class, noun) \
    [HANDLE_##NAME] = { error_class, noun, "MPI_" #NAME "_NULL", HANDLE_BITS(MPI_##NAME##_NULL) }
    const struct {
        int error_class;
        const char *noun, *null_name;
        uintptr_t null;
    } kinds[HANDLE_KINDS] = {
        KIND(COMM, MPI_ERR_COMM, "a communicator"),
        KIND(GROUP, MPI_ERR_GROUP, "a group"),
        KIND(DATATYPE, MPI_ERR_TYPE, "a datatype"),
        KIND(REQUEST, MPI_ERR_REQUEST, "a request"),
        KIND(OP, MPI_ERR_OP, "an operation"),
        KIND(INFO, MPI_ERR_INFO, "an info object"),
        KIND(ERRHANDLER, MPI_ERR_ERRHANDLER, "an error handler"),
        KIND(MESSAGE, MPI_ERR_REQUEST, "a message"),
        KIND(SESSION, MPI_ERR_SESSION, "a session"),
        KIND(WIN, MPI_ERR_WIN, "a window"),
        KIND(FILE, MPI_ERR_FILE, "a file"),
    };
#undef KIND
    if (handle == kinds[kind].null)
        return error_new(kinds[kind].error_class, "%s=%s, where %s is needed", name,
                         kinds[kind].null_name, kinds[kind].noun);
    return error_new(kinds[kind].error_class,
                     "%s=%#" PRIxPTR " is not %s: it has been freed, or was never set", name,
                     handle, kinds[kind].noun);
}

int argument_wrong_comm(const char *name, const struct comm *comm)
{
    return error_new(MPI_ERR_COMM, "%s=%s is %san intercommunicator, and this call %s", name,
                     comm_name(comm), comm_is_inter(comm) ? "" : "not ",
                     comm_is_inter(comm) ? "takes none" : "needs one");
}

int argument_uncommitted(const char *name, const struct datatype *type)
{
    return error_new(MPI_ERR_TYPE,
                     "%s=%s is not committed; pass the datatype to MPI_Type_commit first", name,
                     datatype_name(type));
}

int argument_bad_buffer(const char *name, const void *buffer, int64_t count,
                        const struct datatype *type)
{
    if (buffer == MPI_IN_PLACE)
        return error_new(MPI_ERR_BUFFER, "%s=MPI_IN_PLACE is not allowed here", name);
    if (!buffer)
        return error_new(MPI_ERR_BUFFER, "%s=NULL cannot hold %" PRId64 " of %s", name, count,
                         datatype_name(type));
    return error_new(MPI_ERR_COUNT, "count=%" PRId64 " of %s makes %s larger than 2^63 bytes",
                     count, datatype_name(type), name);
}

const char *argument_element(const char *name, int64_t index)
{
    static char text[64];
    snprintf(text, sizeof text, "%s[%" PRId64 "]", name, index);
    return text;
}
