/* Reducing one typed buffer into another, where either has gaps or may be on a GPU. */
#ifndef OP_COMBINE_H
#define OP_COMBINE_H

#include "datatype/span.h"
#include "op/op.h"

/* inout = in op inout. A reduction with a kernel may lack `op` and `type`. One without is only for
 * spans whose types are twins. */
void combine_spans(const struct reduction *reduction, const struct span *in,
                   const struct span *inout);

#endif
