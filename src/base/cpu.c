/* Reading a processor's saved registers. */
#include "base/cpu.h"
#include <ucontext.h>

#if defined(__x86_64__)
#define STACK_POINTER gregs[REG_RSP]
#else
#define STACK_POINTER sp
#endif

uintptr_t cpu_stack_pointer(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.STACK_POINTER;
}
