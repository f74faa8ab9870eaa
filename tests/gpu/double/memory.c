/* The double's memory. Device memory is a memfd, mapped once for the double and once, with no
 * access, for the address that the program gets. */
#include "double.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_REGIONS = 1024, MEMORY_HOST = 1 };

enum kind { PINNED, DEVICE, MANAGED, POOL, MAPPED };

struct handle {
    pid_t pid;
    int fd;
    uint64_t id;
    char *start;
    size_t bytes;
};

static struct region {
    enum kind kind;
    char *start, *reachable;
    struct handle own, source;
    struct context *context;
    bool is_exported;
} regions[MOST_REGIONS];
static int count;

int double_allocations, double_mappings, double_maps_made, double_frees_in_vain;

static struct region *find(const void *address)
{
    for (struct region *region = regions; region < regions + count; region++)
        if ((uintptr_t)address - (uintptr_t)region->start < region->own.bytes)
            return region;
    return NULL;
}

char *reach(const void *address, size_t bytes, bool for_gpu)
{
    const struct region *region = find(address);
    if (!region)
        return for_gpu ? NULL : (char *)address;
    size_t offset = (const char *)address - region->start;
    return bytes <= region->own.bytes - offset ? region->reachable + offset : NULL;
}

bool kernel_may_touch(const struct context *context, const void *address)
{
    const struct region *region = find(address);
    return region->context == context || region->kind == PINNED || region->kind == MANAGED;
}

static int add(char **memory, enum kind kind, size_t bytes, struct handle source, int fd)
{
    static uint64_t ids;
    if (!current_context() || !bytes || fd < 0)
        return current_context() ? INVALID_VALUE : INVALID_CONTEXT;
    char *reachable = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *memory = kind == PINNED ? reachable : mmap(NULL, bytes, PROT_NONE, MAP_SHARED, fd, 0);
    double_lock();
    bool has_room = count < MOST_REGIONS;
    if (has_room)
        regions[count++] = (struct region){
            kind,   *memory,           reachable, {getpid(), fd, ++ids, *memory, bytes},
            source, current_context(), false};
    double_unlock();
    return has_room ? 0 : INVALID_VALUE;
}

static int allocate(char **memory, enum kind kind, size_t bytes)
{
    int fd = memfd_create("cuda-double", MFD_CLOEXEC);
    __atomic_fetch_add(&double_allocations, 1, __ATOMIC_RELAXED);
    return add(memory, kind, bytes, (struct handle){0}, ftruncate(fd, (off_t)bytes) ? -1 : fd);
}

static void drop(struct region *region)
{
    double_mappings -= region->kind == MAPPED;
    munmap(region->start, region->own.bytes);
    if (region->kind != PINNED)
        munmap(region->reachable, region->own.bytes);
    close(region->own.fd);
    *region = regions[--count];
}

static int release(char *memory, bool is_mapped)
{
    work_finish();
    double_lock();
    struct region *region = find(memory);
    if (!region || region->start != memory || (region->kind == MAPPED) != is_mapped)
        abort();
    double_frees_in_vain += region->is_exported;
    drop(region);
    double_unlock();
    return 0;
}

void free_memory_of(const struct context *context)
{
    for (int i = count; i-- > 0;)
        if (regions[i].context == context)
            drop(&regions[i]);
}

int cuMemAlloc_v2(char **memory, size_t bytes)
{
    return allocate(memory, DEVICE, bytes);
}

int cuMemAllocManaged(char **memory, size_t bytes, unsigned flags)
{
    return flags ? allocate(memory, MANAGED, bytes) : INVALID_VALUE;
}

int cuMemAllocAsync(char **memory, size_t bytes, void *stream)
{
    return stream ? INVALID_VALUE : allocate(memory, POOL, bytes);
}

int cuMemHostAlloc(char **memory, size_t bytes, unsigned flags)
{
    (void)flags;
    return allocate(memory, PINNED, bytes);
}

int cuMemFree_v2(char *memory)
{
    return release(memory, false);
}

int cuMemFreeHost(char *memory)
{
    return release(memory, false);
}

static void describe(const struct region *region, enum cuda_pointer_attribute which, void *value)
{
    if (which == CUDA_POINTER_CONTEXT)
        *(void **)value = region->kind == POOL ? NULL : region->context;
    else if (which == CUDA_POINTER_MEMORY_TYPE)
        *(int *)value = region->kind == PINNED ? MEMORY_HOST : CUDA_MEMORY_DEVICE;
    else if (which == CUDA_POINTER_BUFFER_ID)
        *(uint64_t *)value = region->own.id;
    else if (which == CUDA_POINTER_DEVICE)
        *(int *)value = region->context->index;
    else if (which == CUDA_POINTER_IS_MANAGED)
        *(int *)value = region->kind == MANAGED;
    else if (which == CUDA_POINTER_RANGE_START)
        *(char **)value = region->start;
    else
        *(size_t *)value = region->own.bytes;
}

int cuPointerGetAttributes(unsigned length, const enum cuda_pointer_attribute *which, void **values,
                           const void *at)
{
    double_lock();
    const struct region *region = find(at);
    for (unsigned i = 0; region && i < length; i++)
        describe(region, which[i], values[i]);
    double_unlock();
    return is_initialized ? 0 : NOT_INITIALIZED;
}

int cuIpcGetMemHandle(struct cuda_ipc_handle *handle, const void *memory)
{
    double_lock();
    struct region *region = find(memory);
    bool can = region && region->kind == DEVICE && region->start == memory;
    if (can) {
        memcpy(handle, &region->own, sizeof region->own);
        region->is_exported = true;
    }
    double_unlock();
    return !current_context() ? INVALID_CONTEXT : can ? 0 : INVALID_VALUE;
}

int cuIpcOpenMemHandle_v2(char **memory, struct cuda_ipc_handle handle, unsigned flags)
{
    struct handle source;
    memcpy(&source, &handle, sizeof source);
    if (lacks("ipc") || source.pid == getpid() || !flags)
        return NOT_SUPPORTED;
    double_lock();
    int error = 0;
    /* Drivers have refused a new allocation while an old one at its address was still mapped. */
    for (const struct region *region = regions; region < regions + count; region++)
        if (region->source.pid == source.pid && region->source.start == source.start &&
            region->context == current_context())
            error = ALREADY_MAPPED;
    char path[64];
    sprintf(path, "/proc/%d/fd/%d", source.pid, source.fd);
    if (!error)
        error = add(memory, MAPPED, source.bytes, source, open(path, O_RDWR | O_CLOEXEC));
    double_mappings += !error;
    double_maps_made += !error;
    double_unlock();
    return error;
}

int cuIpcCloseMemHandle(char *memory)
{
    return release(memory, true);
}
