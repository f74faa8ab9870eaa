/* What differs between processors. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* Processors fetch lines in pairs, so unrelated shared data sits a pair apart. */
enum { CACHE_LINE = 64, CACHE_PAIR = 128 };

/* The sign of the NaN that an invalid operation gives. */
#if defined(__x86_64__)
enum { CPU_INVALID_IS_NEGATIVE = 1 };
#else
enum { CPU_INVALID_IS_NEGATIVE = 0 };
#endif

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

/* A steady count that all cores of a machine share, at half the cost of linux_now. Its rate must be
 * measured. */
static inline int64_t cpu_ticks(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#else
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* In bytes: 16, or on x86-64 also 32 or 64. */
extern int cpu_vector_width;

/* A processor fetches too few lines at once from a distant core's cache, unless it is asked for
 * them this far ahead. Lines past the data are never asked for: their writer may be at work. */
enum { CPU_FETCH_AHEAD = 4096 };

/* The least length of arriving data for which that pays. */
extern int64_t cpu_least_fetched;

static inline void cpu_fetch(const char *data, int64_t from, int64_t to)
{
    for (int64_t at = from; at < to; at += CACHE_LINE)
        __builtin_prefetch(data + at);
}

/* memcpy, for at least a cache line that another core has just written. From this length on, it
 * fetches ahead only while that proves faster. */
enum { CPU_LEAST_TIMED = 16 * 1024 };
void cpu_copy_from_afar(char *to, const char *from, int64_t bytes);

/* Whether a message is too long to stay in the caches. Writing it straight to memory then saves
 * reading the lines that it replaces. */
bool cpu_outgrows_caches(int64_t bytes, int ranks_per_cache);
void cpu_copy_past_caches(char *to, const char *from, int64_t bytes);

/* From the third argument of a signal handler. */
uintptr_t cpu_stack_pointer(const void *context);

#endif
