/* Array sections that are not contiguous. A call on one acts as if on a contiguous copy. Where a
 * datatype can say the same thing, the data moves in place; otherwise there is a real copy. */
#ifndef FORTRAN_SECTION_H
#define FORTRAN_SECTION_H

#include "base/object.h"
#include "fortran/descriptor.h"
#include <mpi.h>

enum section_use { SECTION_INPUT, SECTION_OUTPUT, SECTION_NEVER_COPIED };

struct section;

/* `name` is the parameter's, for messages. */
struct section *section_new(const struct descriptor *array, const char *name, enum section_use use);

/* For a buffer that is exactly `count` items of `*datatype`. If it can, replaces the datatype with
 * one for those items where they lie. Returns the count to go with it. */
MPI_Count section_describe(struct section *section, MPI_Count count, MPI_Datatype *datatype);

/* The buffer to pass. If the section is unfit for the call, sets `*refused` to it. */
void *section_address(struct section *section, struct section **refused);

/* Raises the error on an object in place of the call, and returns its code. */
int section_refuse(const struct section *section, const char *function, enum handle_kind kind,
                   uintptr_t handle);

/* After the call. A copy lasts as long as `request`, unless that is the null request. */
void section_finish(struct section *section, MPI_Request request);

#endif
