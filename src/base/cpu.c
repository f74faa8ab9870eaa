/* Reading a processor's saved registers, and copying past its caches. */
#include "base/cpu.h"
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <emmintrin.h>
#define STACK_POINTER gregs[REG_RSP]

void cpu_copy_past_caches(char *to, const char *from, int64_t bytes)
{
    int64_t done = (int64_t)(-(uintptr_t)to % CACHE_LINE);
    done = done < bytes ? done : bytes;
    memcpy(to, from, done);
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE)
#pragma GCC unroll 4
        for (int at = 0; at < CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + done + at),
                             _mm_loadu_si128((const __m128i *)(from + done + at)));
    memcpy(to + done, from + done, bytes - done);
    _mm_sfence(); /* no later store orders these */
}

#else
#define STACK_POINTER sp

void cpu_copy_past_caches(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, bytes);
}

#endif

bool cpu_outgrows_caches(int64_t bytes)
{
    static int64_t cache_bytes; /* asking takes long in a virtual machine */
    if (bytes < 4 << 20)
        return false;
    if (!cache_bytes)
        cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE) | 1;
    /* Both sides have a buffer of that length, and other data too. */
    return bytes >= cache_bytes / 5;
}

uintptr_t cpu_stack_pointer(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.STACK_POINTER;
}
