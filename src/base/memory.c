/* Allocation that ends the job, naming the cause, when memory runs out. */
#include "base/memory.h"
#include "base/error.h"
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { ALWAYS_MAPPED_BYTES = 32 * 1024 * 1024, HUGE_PAGE = 2 * 1024 * 1024 };

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        error_die("out of memory: %.0f more bytes were needed", (double)count * (double)size);
    return block;
}

void *memory_allocate(size_t bytes)
{
    char *block = checked(malloc(bytes ? bytes : 1), bytes, 1);
    /* The C library maps such a block afresh each time, and its page faults take longer than
     * filling it. */
    if (bytes >= ALWAYS_MAPPED_BYTES)
        madvise(block + -(uintptr_t)block % HUGE_PAGE, bytes - HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

void *memory_array(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count, size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size), count, size);
}

void *memory_copy_of(const void *block, size_t bytes)
{
    void *copy = memory_allocate(bytes);
    return bytes ? memcpy(copy, block, bytes) : copy;
}

char *memory_copy_of_string(const char *text)
{
    return memory_copy_of(text, strlen(text) + 1);
}
