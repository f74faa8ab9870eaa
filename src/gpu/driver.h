/* Noticing that the program has loaded the CUDA driver, and asking it where an address lies. */
#ifndef GPU_DRIVER_H
#define GPU_DRIVER_H

#include "base/compiler.h"
#include <stdbool.h>
#include <stdint.h>

/* Its functions are NULL until driver_is_loaded has said yes. */
extern struct cuda driver;

/* Points to NULL only while the driver is known not to be loaded. */
extern void *const volatile *driver_alarm __attribute__((visibility("hidden")));

/* These two need the library's lock. The first is all that a program without GPUs pays. */
static ALWAYS_INLINE bool driver_may_be_loaded(void)
{
    return UNLIKELY(*driver_alarm);
}

bool driver_is_loaded(void);

/* Whether it is loaded, or the machine has a GPU for it. Any thread may ask at any time. */
bool driver_is_present(void);

/* Says which kinds of memory the library can use, as communicators and sessions must. */
struct info;
void driver_name_memory_kinds(struct info *info);

/* A block of device or managed memory, as the program allocated it. */
struct allocation {
    char *start;
    size_t bytes;
    uint64_t id;   /* never used again in this process; pinned memory has one too */
    void *context; /* NULL if it belongs to none, as memory from a pool does */
    int device;
    int is_managed;
};

/* Returns whether the address is in such a block. The driver is loaded. */
bool driver_locate(const void *address, struct allocation *allocation);

static inline bool allocation_holds(const struct allocation *allocation, const void *first,
                                    int64_t bytes)
{
    uintptr_t offset = (uintptr_t)first - (uintptr_t)allocation->start;
    return offset < allocation->bytes && (uint64_t)bytes <= allocation->bytes - offset;
}

/* Loads the driver, and makes the calling thread use GPU number `turn` modulo their count. */
int driver_choose_device(int turn, int *index);

#endif
