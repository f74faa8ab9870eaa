/* A status between C and Fortran, where it is the same bytes as an array of integers. */
#include "api.h"
#include "base/error.h"
#include <string.h>

_Static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint), "one layout for both");

int api_status_c2f(const MPI_Status *c_status, int f_status[])
{
    memcpy(f_status, c_status, sizeof *c_status);
    return MPI_SUCCESS;
}

int api_status_f2c(const int f_status[], MPI_Status *c_status)
{
    if (!c_status)
        return error_new(MPI_ERR_ARG, "c_status=MPI_STATUS_IGNORE, where a status is needed");
    memcpy(c_status, f_status, sizeof *c_status);
    return MPI_SUCCESS;
}

int api_status_c2f08(const MPI_Status *c_status, MPI_Status *f08_status)
{
    return api_status_f2c((const int *)c_status, f08_status);
}
