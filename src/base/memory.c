/* Allocation that ends the job, naming the cause, when memory runs out. */
#include "base/memory.h"
#include "base/error.h"
#include <string.h>

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        error_die("out of memory: %.0f more bytes were needed", (double)count * (double)size);
    return block;
}

void *memory_allocate(size_t bytes)
{
    return checked(malloc(bytes ? bytes : 1), bytes, 1);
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
