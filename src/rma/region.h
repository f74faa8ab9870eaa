/* The memory that is attached to a dynamic window. */
#ifndef RMA_REGION_H
#define RMA_REGION_H

#include "datatype/span.h"
#include "rma/window.h"

/* Whether all the bytes of `data`, which is not empty, are attached. If not, `fault` gets this rank
 * and the first run that is not. */
bool regions_hold(const struct win *win, struct span data, struct fault *fault);

COLD int region_fault_error(const struct fault *fault);

void regions_free(struct win *win);

#endif
