/* Calling the operations that a program defines. */
#ifndef OP_USER_H
#define OP_USER_H

#include "op/op.h"

/* inout[i] = in[i] op inout[i], for `count` items in typed buffers. */
void user_op_call(const struct op *op, struct datatype *type, const void *in, void *inout,
                  int64_t count);

/* As reduction_apply. */
void user_op_apply(const struct reduction *reduction, const char *left, const char *right,
                   char *out, int64_t bytes);

#endif
