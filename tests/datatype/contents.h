/* A constructor's arguments, in the arrays and the order of MPI_Type_get_contents_c. */
#ifndef CONTENTS_H
#define CONTENTS_H

#include "test.h"

enum { MOST_BLOCKS = 100, MOST_ARGUMENTS = 2 * MOST_BLOCKS + 1 };

struct contents {
    int combiner;
    bool large;
    MPI_Count integer_count, address_count, large_count, type_count;
    int integers[MOST_ARGUMENTS];
    MPI_Aint addresses[MOST_ARGUMENTS];
    MPI_Count counts[MOST_ARGUMENTS];
    MPI_Datatype types[MOST_BLOCKS];
};

/* Calls the constructor, and checks that the type gives the same arguments back. */
MPI_Datatype contents_construct(const struct contents *contents);

/* Decodes a type down to the named ones, and makes it again. */
MPI_Datatype contents_rebuild(MPI_Datatype type);

void free_unless_named(MPI_Datatype *type);

#endif
