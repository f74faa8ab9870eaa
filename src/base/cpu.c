/* Reading a processor's features and saved registers, and copies that suit its caches. */
#include "base/cpu.h"
#include "base/compiler.h"
#include "base/integers.h"
#include "base/linux.h"
#include <string.h>
#include <ucontext.h>

enum { ALWAYS_CACHED_BYTES = 1 << 20 };

int cpu_vector_width = 16;
int64_t cpu_least_fetched = INT64_MAX;

#if defined(__x86_64__)
#include <immintrin.h>
#define STACK_POINTER gregs[REG_RSP]

enum { COPIES_PER_TIMING = 31 };

static AT_LOAD void choose_vector_width(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        cpu_vector_width = 64;
    else if (__builtin_cpu_supports("avx2"))
        cpu_vector_width = 32;
}

/* The stores in the loop fill whole lines. The first and last ones overlap them. */
__attribute__((target("avx2"))) static void copy_fetching(char *to, const char *from, int64_t bytes)
{
    cpu_fetch(from, 0, min64(bytes, CPU_FETCH_AHEAD));
    memcpy(to, from, CACHE_LINE);
    for (int64_t done = (int64_t)(-(uintptr_t)to % CACHE_LINE); done + CACHE_LINE <= bytes;
         done += CACHE_LINE) {
        if (done + CPU_FETCH_AHEAD < bytes)
            __builtin_prefetch(from + done + CPU_FETCH_AHEAD);
        __m256i low = _mm256_loadu_si256((const __m256i *)(from + done));
        __m256i high = _mm256_loadu_si256((const __m256i *)(from + done) + 1);
        _mm256_store_si256((__m256i *)(to + done), low);
        _mm256_store_si256((__m256i *)(to + done) + 1, high);
    }
    memcpy(to + bytes - CACHE_LINE, from + bytes - CACHE_LINE, CACHE_LINE);
}

static void copy(bool fetches, char *to, const char *from, int64_t bytes)
{
    if (fetches)
        copy_fetching(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

/* From a core that shares our cache, the processor's string copy is the faster way for long data.
 * A virtual machine hides which cores do, and moves them. So both ways are timed now and then. */
static void copy_the_faster_way(char *to, const char *from, int64_t bytes)
{
    static _Thread_local struct {
        unsigned copies;
        int64_t ticks[2]; /* for CPU_LEAST_TIMED, without and with fetching */
    } known;
    unsigned turn = known.copies++ % (2 * COPIES_PER_TIMING);
    if (turn % COPIES_PER_TIMING) {
        copy(known.ticks[true] <= known.ticks[false], to, from, bytes);
        return;
    }
    int64_t began = cpu_ticks(), *usual = &known.ticks[turn > 0];
    copy(turn > 0, to, from, bytes);
    int64_t took = (cpu_ticks() - began) * CPU_LEAST_TIMED / bytes;
    /* An interrupt or a page fault must not count for much. */
    *usual = !*usual || took < *usual / 2 ? took : (3 * *usual + min64(took, 2 * *usual)) / 4;
}

void cpu_copy_from_afar(char *to, const char *from, int64_t bytes)
{
    if (cpu_vector_width > 16 && bytes >= CPU_LEAST_TIMED)
        copy_the_faster_way(to, from, bytes);
    else
        copy(cpu_vector_width > 16, to, from, bytes);
}

void cpu_copy_past_caches(char *to, const char *from, int64_t bytes)
{
    int64_t done = (int64_t)(-(uintptr_t)to % CACHE_LINE);
    done = done < bytes ? done : bytes;
    memcpy(to, from, done);
    cpu_fetch(from, 0, min64(bytes, CPU_FETCH_AHEAD));
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
        if (done + CPU_FETCH_AHEAD < bytes)
            __builtin_prefetch(from + done + CPU_FETCH_AHEAD);
#pragma GCC unroll 4
        for (int at = 0; at < CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + done + at),
                             _mm_loadu_si128((const __m128i *)(from + done + at)));
    }
    memcpy(to + done, from + done, bytes - done);
    _mm_sfence(); /* no later store orders these */
}

#else
#define STACK_POINTER sp

void cpu_copy_from_afar(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, bytes);
}

void cpu_copy_past_caches(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, bytes);
}

#endif

bool cpu_outgrows_caches(int64_t bytes, int ranks_per_cache)
{
    static int64_t cache_bytes;
    if (bytes <= ALWAYS_CACHED_BYTES)
        return false;
    if (!cache_bytes)
        cache_bytes = linux_cache_bytes() | 1;
    /* Each rank has two buffers of that length, and other data too. */
    return bytes >= 2 * cache_bytes / 5 / (ranks_per_cache < 2 ? 2 : ranks_per_cache);
}

uintptr_t cpu_stack_pointer(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.STACK_POINTER;
}
