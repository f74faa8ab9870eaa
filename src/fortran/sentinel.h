/* Fortran has no constant addresses, so MPI_IN_PLACE and its kin are variables in common blocks,
 * known by where they are. api/abi/standard.sentinels is the Fortran side. */
#ifndef FORTRAN_SENTINEL_H
#define FORTRAN_SENTINEL_H

#include "base/compiler.h"
#include <mpi.h>

#pragma GCC visibility push(default)
extern int tutti_bottom_[1], tutti_in_place_[1], tutti_buffer_automatic_[1];
extern int tutti_unweighted_[1], tutti_weights_empty_[1], tutti_errcodes_ignore_[1];
extern char tutti_argv_null_[1], tutti_argvs_null_[1];
extern MPI_Status tutti_status_ignore_[1], tutti_statuses_ignore_[1];
extern MPI_Status tutti_f08_status_ignore_[1], tutti_f08_statuses_ignore_[1];
#pragma GCC visibility pop

static inline void *sentinel_buffer(void *buffer)
{
    if (buffer == tutti_in_place_)
        return MPI_IN_PLACE;
    if (UNLIKELY(buffer == tutti_bottom_))
        return MPI_BOTTOM;
    return UNLIKELY(buffer == tutti_buffer_automatic_) ? MPI_BUFFER_AUTOMATIC : buffer;
}

/* For a buffer that MPI gives back. */
static inline void *sentinel_to_fortran(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? tutti_buffer_automatic_ : buffer;
}

static inline int *sentinel_integers(void *array)
{
    if (array == tutti_unweighted_)
        return MPI_UNWEIGHTED;
    if (array == tutti_weights_empty_)
        return MPI_WEIGHTS_EMPTY;
    return array == tutti_errcodes_ignore_ ? MPI_ERRCODES_IGNORE : array;
}

/* Programs mix up the singular and the plural, so either stands for `ignore`. */
static inline MPI_Status *sentinel_status(MPI_Status *status, MPI_Status *ignore)
{
    if (status == tutti_status_ignore_ || status == tutti_statuses_ignore_ ||
        status == tutti_f08_status_ignore_ || status == tutti_f08_statuses_ignore_)
        return ignore;
    return status;
}

#endif
