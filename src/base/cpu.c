/* Copying with non-temporal stores. */
#include "base/cpu.h"
#include <string.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include <immintrin.h>
#include <sys/platform/x86.h>

__attribute__((target("avx512f"))) static void stream_avx512(char *to, const char *from,
                                                             size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(__m512i))
        _mm512_stream_si512((void *)(to + at), _mm512_loadu_si512(from + at));
}

static void stream_sse2(char *to, const char *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
}

void cpu_copy_streaming(void *to, const void *from, size_t bytes)
{
    size_t lines = bytes - bytes % CACHE_LINE;
    if (CPU_FEATURE_ACTIVE(AVX512F))
        stream_avx512(to, from, lines);
    else
        stream_sse2(to, from, lines);
    memcpy((char *)to + lines, (const char *)from + lines, bytes - lines);
    _mm_sfence();
}
#else
void cpu_copy_streaming(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}
#endif

#if defined(__x86_64__)
#define STACK_POINTER gregs[REG_RSP]
#else
#define STACK_POINTER sp
#endif

uintptr_t cpu_stack_pointer(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.STACK_POINTER;
}
