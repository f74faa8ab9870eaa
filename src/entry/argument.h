/* The argument checks that generated entry points share, and their messages. */
#ifndef ENTRY_ARGUMENT_H
#define ENTRY_ARGUMENT_H

#include "datatype/datatype.h"
#include "object/comm.h"
#include <limits.h>

/* Each returns an error code whose message has the argument's name and value. */
COLD int argument_null(const char *name);
COLD int argument_negative(int error_class, const char *name, int64_t value);
COLD int argument_bad_rank(int error_class, const char *name, int rank, const struct comm *comm);
COLD int argument_bad_handle(enum handle_kind kind, const char *name, uintptr_t handle);
COLD int argument_wrong_comm(const char *name, const struct comm *comm);
COLD int argument_uncommitted(const char *name, const struct datatype *type);
COLD int argument_bad_buffer(const char *name, const void *buffer, int64_t count,
                             const struct datatype *type);

/* "name[index]", valid until the next call. */
COLD const char *argument_element(const char *name, int64_t index);

static inline bool argument_is_bad_buffer(const void *buffer, int64_t count,
                                          const struct datatype *type)
{
    int64_t bytes;
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return true;
    /* MPI_BOTTOM is a null pointer too, and goes with a type of absolute addresses. */
    return (buffer == MPI_IN_PLACE || (!buffer && type->true_lb == 0)) && bytes > 0;
}

static inline bool argument_is_bad_root(int root, const struct comm *comm)
{
    return (unsigned)root >= (unsigned)comm->peer_count &&
           !(comm_is_inter(comm) && (root == MPI_ROOT || root == MPI_PROC_NULL));
}

static inline bool argument_is_own_root(int root, const struct comm *comm)
{
    return root == (comm_is_inter(comm) ? MPI_ROOT : comm->rank);
}

static inline bool argument_is_no_status(const MPI_Status *status)
{
    return !status || status == MPI_STATUS_IGNORE;
}

static inline int argument_narrow(int64_t value)
{
    return value > INT_MAX ? MPI_UNDEFINED : (int)value;
}

#endif
