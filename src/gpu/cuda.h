/* The part of the CUDA driver's interface that Tutti uses, so that building needs no toolkit.
 * Device addresses are pointers here, which is the same thing to the calling convention. */
#ifndef GPU_CUDA_H
#define GPU_CUDA_H

#include <dlfcn.h>
#include <stddef.h>

#define CUDA_LIBRARY "libcuda.so.1"
#define CUDA_STREAM_PER_THREAD ((void *)2)

enum {
    CUDA_NO_DEVICE = 100,         /* an error */
    CUDA_NOT_READY = 600,         /* another */
    CUDA_DEVICE_ECC_ENABLED = 32, /* an attribute */
    CUDA_MEMORY_DEVICE = 2,       /* a memory type, which managed memory has too */
    CUDA_MEMORY_UNIFIED = 4,      /* in a copy: the address tells the type */
    CUDA_PINNED_FOR_ALL = 1 | 2,  /* in every context, and mapped for kernels */
    CUDA_EVENT_UNTIMED = 2,
    CUDA_IPC_ENABLE_PEERS = 1
};

enum cuda_pointer_attribute {
    CUDA_POINTER_CONTEXT = 1,
    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_POINTER_BUFFER_ID = 7,
    CUDA_POINTER_IS_MANAGED = 8,
    CUDA_POINTER_DEVICE = 9,
    CUDA_POINTER_RANGE_START = 11,
    CUDA_POINTER_RANGE_SIZE = 12
};

struct cuda_ipc_handle {
    char bytes[64];
};

struct cuda_uuid {
    char bytes[16];
};

struct cuda_copy_2d {
    struct cuda_rows {
        size_t x, y;
        int memory_type;
        const void *host, *address, *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

/* Each has a name, the suffix of its symbol, and parameters. All return an error code. */
#define CUDA_FUNCTIONS(F)                                                                        \
    F(cuInit, , (unsigned flags))                                                                \
    F(cuGetErrorString, , (int error, const char **text))                                        \
    F(cuDeviceGetCount, , (int *count))                                                          \
    F(cuDeviceGet, , (int *device, int index))                                                   \
    F(cuDeviceGetName, , (char *name, int capacity, int device))                                 \
    F(cuDeviceGetUuid, , (struct cuda_uuid * uuid, int device))                                  \
    F(cuDeviceGetPCIBusId, , (char *text, int capacity, int device))                             \
    F(cuDeviceGetAttribute, , (int *value, int attribute, int device))                           \
    F(cuDeviceTotalMem, _v2, (size_t * bytes, int device))                                       \
    F(cuDevicePrimaryCtxRetain, , (void **context, int device))                                  \
    F(cuDevicePrimaryCtxRelease, _v2, (int device))                                              \
    F(cuCtxGetCurrent, , (void **context))                                                       \
    F(cuCtxSetCurrent, , (void *context))                                                        \
    F(cuCtxPushCurrent, _v2, (void *context))                                                    \
    F(cuCtxPopCurrent, _v2, (void **context))                                                    \
    F(cuPointerGetAttributes, ,                                                                  \
      (unsigned count, const enum cuda_pointer_attribute *which, void **values, const void *at)) \
    F(cuMemGetInfo, _v2, (size_t * free_bytes, size_t * total_bytes))                            \
    F(cuMemAlloc, _v2, (char **memory, size_t bytes))                                            \
    F(cuMemFree, _v2, (char *memory))                                                            \
    F(cuMemHostAlloc, , (char **memory, size_t bytes, unsigned flags))                           \
    F(cuMemFreeHost, , (char *memory))                                                           \
    F(cuMemcpyAsync, , (void *to, const void *from, size_t bytes, void *stream))                 \
    F(cuMemcpy2DAsync, _v2, (const struct cuda_copy_2d *copy, void *stream))                     \
    F(cuStreamCreate, , (void **stream, unsigned flags))                                         \
    F(cuStreamSynchronize, , (void *stream))                                                     \
    F(cuStreamQuery, , (void *stream))                                                           \
    F(cuStreamWaitEvent, , (void *stream, void *event, unsigned flags))                          \
    F(cuStreamIsCapturing, , (void *stream, int *status))                                        \
    F(cuLaunchHostFunc, , (void *stream, void (*function)(void *), void *argument))              \
    F(cuEventCreate, , (void **event, unsigned flags))                                           \
    F(cuEventRecord, , (void *event, void *stream))                                              \
    F(cuIpcGetMemHandle, , (struct cuda_ipc_handle * handle, const void *memory))                \
    F(cuIpcOpenMemHandle, _v2, (char **memory, struct cuda_ipc_handle handle, unsigned flags))   \
    F(cuIpcCloseMemHandle, , (char *memory))                                                     \
    F(cuModuleLoadData, , (void **module, const char *text))                                     \
    F(cuModuleGetFunction, , (void **function, void *module, const char *name))                  \
    F(cuLaunchKernel, ,                                                                          \
      (void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,                  \
       unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,        \
       void *stream, void **arguments, void **extra))

struct cuda {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define CUDA_MEMBER(name, suffix, parameters) int(*name) parameters;
    CUDA_FUNCTIONS(CUDA_MEMBER)
#undef CUDA_MEMBER
};

/* Finds the functions in an open driver. Returns the symbol of one that it lacks, or NULL. */
static inline const char *cuda_bind(struct cuda *cuda, void *library)
{
    const char *missing = NULL;
#define CUDA_BIND(name, suffix, parameters)                             \
    cuda->name = (__typeof__(cuda->name))dlsym(library, #name #suffix); \
    missing = cuda->name ? missing : #name #suffix;
    CUDA_FUNCTIONS(CUDA_BIND)
#undef CUDA_BIND
    return missing;
}

static inline const char *cuda_error_text(const struct cuda *cuda, int error)
{
    const char *text = NULL;
    cuda->cuGetErrorString(error, &text);
    return text ? text : "unknown error";
}

#endif
