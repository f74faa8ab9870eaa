/* Conversion between typed buffers and external32, the standard's portable representation. */
#ifndef DATATYPE_EXTERNAL_H
#define DATATYPE_EXTERNAL_H

#include "datatype/datatype.h"

/* Fails with MPI_ERR_CONVERSION if a long or a wchar_t is too large for its external size. */
int external_pack(const struct datatype *type, const void *base, int64_t count, void *external);

/* Fills the first `bytes` of the packed form, which are whole elements. */
void external_unpack(const struct datatype *type, void *base, int64_t bytes, const void *external);

#endif
