/* Where a datatype's bytes are, as one block that another process can copy data with. */
#ifndef DATATYPE_IMAGE_H
#define DATATYPE_IMAGE_H

#include "datatype/datatype.h"

/* The bodies that a type reaches, each once, in an array from malloc. Sets their `position`s. */
const struct body **image_list_bodies(const struct datatype *type, int64_t *count);

/* Returns a block from malloc. Its length is a multiple of 8. */
void *image_of(const struct datatype *type, int64_t *bytes);

/* Makes `type` a view of an image, which is changed in place. It has bounds and a layout but no
 * handle, and matches any signature. */
void image_open(void *image, struct datatype *type);

#endif
