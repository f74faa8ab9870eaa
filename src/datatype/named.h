/* The named datatypes. */
#ifndef DATATYPE_NAMED_H
#define DATATYPE_NAMED_H

#include "datatype/datatype.h"
#include <mpi.h>

/* The object of a handle such as MPI_INT. */
static inline struct datatype *named_type(MPI_Datatype handle)
{
    return handle_find(HANDLE_DATATYPE, HANDLE_BITS(handle));
}

/* Such as "MPI_INT". */
const char *named_standard_name(const struct datatype *type);

#endif
