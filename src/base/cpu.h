/* What differs between processors. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64,
    CACHE_PAIR =
        128 /* processors fetch lines in pairs, so unrelated shared data sits this far apart */
};

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static inline void cpu_prefetch_for_write(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* From the third argument of a signal handler. */
uintptr_t cpu_stack_pointer(const void *context);

#endif
