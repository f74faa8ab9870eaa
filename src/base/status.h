/* The private part of MPI_Status: a length in bytes, and whether the operation was cancelled. */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline void status_set_private(MPI_Status *status, int64_t bytes, bool cancelled)
{
    uint64_t both = (uint64_t)bytes << 1 | cancelled;
    memcpy(status->MPI_internal, &both, sizeof both);
}

static inline int64_t status_bytes(const MPI_Status *status)
{
    uint64_t both;
    memcpy(&both, status->MPI_internal, sizeof both);
    return (int64_t)(both >> 1);
}

static inline bool status_is_cancelled(const MPI_Status *status)
{
    uint64_t both;
    memcpy(&both, status->MPI_internal, sizeof both);
    return both & 1;
}

#endif
