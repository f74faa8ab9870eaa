/* The two forms in which gfortran passes an array of any type and rank. They are declared here
 * because the library is built with or without a Fortran compiler's headers. */
#ifndef FORTRAN_DESCRIPTOR_H
#define FORTRAN_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DESCRIPTOR_MAX_RANK = 15 };

/* gfortran's own, since version 8. Only the first `rank` dimensions exist. */
struct descriptor {
    char *base; /* the first element */
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    int8_t rank, type;
    int16_t attribute;
    ptrdiff_t span; /* the bytes in one unit of a stride */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[DESCRIPTOR_MAX_RANK];
};

/* For BIND(C) procedures: gfortran's CFI_cdesc_t. */
struct c_descriptor {
    char *base;
    size_t element_bytes;
    int version;
    int8_t rank, attribute;
    int16_t type;
    struct {
        ptrdiff_t lower, extent, stride_bytes;
    } dimensions[];
};

/* Negative or zero in an empty array, and in the last dimension of an assumed-size one. */
static inline ptrdiff_t descriptor_extent(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].upper - array->dimensions[dimension].lower + 1;
}

static inline ptrdiff_t descriptor_stride_bytes(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].stride * array->span;
}

static inline bool descriptor_is_contiguous(const struct descriptor *array)
{
    if (!array->base) /* not allocated, as on the ranks that do not use it; the rest is unset */
        return true;
    bool contiguous = true;
    ptrdiff_t bytes = (ptrdiff_t)array->element_bytes;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t extent = descriptor_extent(array, i);
        if (extent <= 0)
            return true;
        contiguous &= extent == 1 || descriptor_stride_bytes(array, i) == bytes;
        bytes *= extent;
    }
    return contiguous || bytes == 0;
}

/* Returns `to`. Its strides count bytes, since those of a(:)%x are no multiple of an element. */
static inline struct descriptor *descriptor_from_c(struct descriptor *to,
                                                   const struct c_descriptor *from)
{
    to->base = from->base;
    to->offset = 0;
    to->element_bytes = from->element_bytes;
    to->version = 0;
    to->rank = from->rank;
    to->type = 0;
    to->attribute = 0;
    to->span = 1;
    for (int i = 0; i < from->rank; i++) {
        to->dimensions[i].stride = from->dimensions[i].stride_bytes;
        to->dimensions[i].lower = 0;
        to->dimensions[i].upper = from->dimensions[i].extent - 1;
    }
    return to;
}

#endif
