/* Packing and unpacking by a kernel, which reads a type's layout from a table on the GPU. */
#ifndef DATATYPE_LAYOUT_TABLE_H
#define DATATYPE_LAYOUT_TABLE_H

#include "datatype/move.h"
#include "datatype/span.h"

struct gpu;
struct layout_table;

struct layout_table *layout_table_new(const struct datatype *type);
void layout_table_free(struct layout_table *table); /* which may be NULL */

/* Starts to move a span of the table's type. Returns false if the GPU cannot run the kernel. */
bool layout_table_move(struct layout_table *table, struct gpu *gpu, enum direction direction,
                       const struct span *typed, char *packed);

#endif
