/* The datatype constructors, for the API table. `large` says that the _c form was called. */
#ifndef DATATYPE_CONSTRUCT_H
#define DATATYPE_CONSTRUCT_H

#include "base/integers.h"

struct datatype;

int construct_contiguous(int64_t count, struct datatype *oldtype, struct datatype **newtype,
                         bool large);
int construct_struct(int64_t count, struct integers blocklengths, struct integers displacements,
                     struct datatype *const *types, struct datatype **newtype, bool large);
int construct_resized(struct datatype *oldtype, int64_t lb, int64_t extent,
                      struct datatype **newtype, bool large);

/* In these the combiner tells whether distances are in items or, as in its H form, in bytes. */
int construct_vector(int64_t count, int64_t blocklength, int64_t stride, struct datatype *oldtype,
                     struct datatype **newtype, int combiner, bool large);
int construct_indexed(int64_t count, struct integers blocklengths, struct integers displacements,
                      struct datatype *oldtype, struct datatype **newtype, int combiner,
                      bool large);
int construct_indexed_block(int64_t count, int64_t blocklength, struct integers displacements,
                            struct datatype *oldtype, struct datatype **newtype, int combiner,
                            bool large);

int construct_subarray(int ndims, struct integers sizes, struct integers subsizes,
                       struct integers starts, int order, struct datatype *oldtype,
                       struct datatype **newtype, bool large);
int construct_darray(int size, int rank, int ndims, struct integers gsizes, const int *distribs,
                     const int *dargs, const int *psizes, int order, struct datatype *oldtype,
                     struct datatype **newtype, bool large);

#endif
