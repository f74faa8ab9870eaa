/* Kernels, written in PTX, which the driver compiles for whatever GPU it has.
 *
 * Each does one thing for every `i` below a count. Its text has the 64-bit registers `i` and `p0`
 * to `p7`, which are its arguments and must keep their values, and declares any others. */
#ifndef GPU_KERNEL_H
#define GPU_KERNEL_H

#include "gpu/gpu.h"

enum { KERNEL_ARGUMENTS = 8, KERNEL_NAME_BYTES = 32 };

/* Compiles the text, the first time that it sees the name. Returns NULL if the driver will not. */
void *kernel_get(struct gpu *gpu, const char *name, const char *text);

void kernel_start(struct gpu *gpu, void *function, int64_t count,
                  const int64_t arguments[KERNEL_ARGUMENTS]);

#endif
