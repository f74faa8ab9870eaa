/* The loop around a kernel's text, and compiling and starting the two. */
#include "gpu/kernel.h"
#include "base/integers.h"
#include "base/memory.h"
#include <stdio.h>
#include <string.h>

enum { BLOCK_THREADS = 256, MOST_BLOCKS = 1 << 16, MODULE_BYTES = 8192 };

struct kernel {
    struct kernel *next;
    char name[KERNEL_NAME_BYTES];
    void *function; /* or NULL */
};

#define DECLARE(n) ", .param .u64 argument" #n
#define LOAD(n) "ld.param.u64 p" #n ", [argument" #n "];\n"
#define EACH_ARGUMENT(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7)

/* clang-format off */
static const char MODULE[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry %s(.param .u64 total" EACH_ARGUMENT(DECLARE) ") {\n"
    ".reg .b64 i, count, step, p<8>;\n"
    ".reg .b32 block, blocks, threads, thread;\n"
    ".reg .pred finished;\n"
    "ld.param.u64 count, [total];\n"
    EACH_ARGUMENT(LOAD)
    "mov.u32 block, %%ctaid.x;\n"
    "mov.u32 blocks, %%nctaid.x;\n"
    "mov.u32 threads, %%ntid.x;\n"
    "mov.u32 thread, %%tid.x;\n"
    "mad.lo.u32 thread, block, threads, thread;\n"
    "cvt.u64.u32 i, thread;\n"
    "mul.wide.u32 step, blocks, threads;\n"
    "NEXT:\n"
    "setp.ge.u64 finished, i, count;\n"
    "@finished ret;\n"
    "{\n%s}\n"
    "add.u64 i, i, step;\n"
    "bra NEXT;\n"
    "}\n";
/* clang-format on */

void *kernel_get(struct gpu *gpu, const char *name, const char *text)
{
    for (const struct kernel *kernel = gpu->kernels; kernel; kernel = kernel->next)
        if (strcmp(kernel->name, name) == 0)
            return kernel->function;
    struct kernel kernel = {.next = gpu->kernels};
    snprintf(kernel.name, sizeof kernel.name, "%s", name);
    char source[MODULE_BYTES];
    snprintf(source, sizeof source, MODULE, name, text);
    void *module;
    if (driver.cuModuleLoadData(&module, source) ||
        driver.cuModuleGetFunction(&kernel.function, module, name))
        kernel.function = NULL;
    gpu->kernels = memory_copy_of(&kernel, sizeof kernel);
    return kernel.function;
}

void kernel_start(struct gpu *gpu, void *function, int64_t count,
                  const int64_t arguments[KERNEL_ARGUMENTS])
{
    void *addresses[1 + KERNEL_ARGUMENTS] = {&count};
    for (int i = 0; i < KERNEL_ARGUMENTS; i++)
        addresses[1 + i] = (void *)&arguments[i];
    unsigned blocks = min64(divide_up(count, BLOCK_THREADS), MOST_BLOCKS);
    gpu_check(driver.cuLaunchKernel(function, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, gpu->stream,
                                    addresses, NULL),
              "start a kernel");
}
