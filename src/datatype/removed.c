/* MPI-1's questions about a datatype's bounds. */
#include "api.h"
#include "datatype/datatype.h"

int api_type_extent(struct datatype *datatype, int64_t *extent)
{
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int api_type_lb(struct datatype *datatype, int64_t *displacement)
{
    *displacement = datatype->lb;
    return MPI_SUCCESS;
}

int api_type_ub(struct datatype *datatype, int64_t *displacement)
{
    *displacement = datatype->lb + datatype->extent;
    return MPI_SUCCESS;
}
