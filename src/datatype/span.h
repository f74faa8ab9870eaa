/* A stretch of the packed form of a typed buffer: what one message carries. */
#ifndef DATATYPE_SPAN_H
#define DATATYPE_SPAN_H

#include "base/cpu.h"
#include "datatype/copy.h"
#include "datatype/named.h"
#include "datatype/sequence.h"
#include <string.h>

static ALWAYS_INLINE struct span span_of(const void *base, int64_t count, struct datatype *type)
{
    return (struct span){(char *)base, type, 0, count * type->size};
}

static ALWAYS_INLINE struct span span_of_bytes(const void *data, int64_t bytes)
{
    return (struct span){(char *)data, datatype_byte, 0, bytes};
}

static ALWAYS_INLINE struct span span_part(struct span span, int64_t offset, int64_t bytes)
{
    return (struct span){span.base, span.type, span.offset + offset, bytes};
}

/* A copy in memory, for a function that is not inline. Taking the address of the span itself would
 * keep it out of registers on the fast path too. */
#define SPAN_SPILL(s) (&(struct span){(s).base, (s).type, (s).offset, (s).bytes})

/* Only for a dense type. */
static ALWAYS_INLINE char *span_address(const struct span *span)
{
    return address_plus(span->base, span->type->true_lb + span->offset);
}

/* memcpy, without the call for the commonest small lengths. */
static ALWAYS_INLINE void copy_bytes(char *to, const char *from, int64_t bytes)
{
    if (bytes > 16) {
        memcpy(to, from, bytes);
    } else if (bytes >= 8) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes > 0) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

/* Past the size of a core's cache, the C library may give up the processor's string copy for a loop
 * that first fetches each line that it overwrites. So a long copy goes in steps. */
enum { STRING_COPY_BYTES = 256 * 1024 };

void move_long_bytes(char *to, const char *from, int64_t bytes);

/* memmove, for the whole of a transfer, which may be too long for the caches. */
static ALWAYS_INLINE void move_bytes(char *to, const char *from, int64_t bytes)
{
    if (bytes <= 16)
        copy_bytes(to, from, bytes);
    else if (LIKELY(bytes <= STRING_COPY_BYTES))
        memmove(to, from, bytes);
    else
        move_long_bytes(to, from, bytes);
}

/* copy_bytes, for data that has just come from another rank. */
static ALWAYS_INLINE void copy_arrived_bytes(char *to, const char *from, int64_t bytes)
{
    if (bytes < cpu_least_fetched)
        copy_bytes(to, from, bytes);
    else
        cpu_copy_from_afar(to, from, bytes);
}

static ALWAYS_INLINE void span_read(const struct span *span, int64_t offset, int64_t bytes,
                                    void *packed)
{
    if (LIKELY(span->type->dense))
        copy_bytes(packed, address_plus(span_address(span), offset), bytes);
    else
        datatype_pack(span->type, span->base, span->offset + offset, bytes, packed);
}

static ALWAYS_INLINE void span_write(const struct span *span, int64_t offset, int64_t bytes,
                                     const void *packed)
{
    if (LIKELY(span->type->dense))
        copy_arrived_bytes(address_plus(span_address(span), offset), packed, bytes);
    else
        datatype_unpack(span->type, span->base, span->offset + offset, bytes, packed);
}

/* The signature of the first `bytes` of items of a type. */
static ALWAYS_INLINE uint32_t signature_of(const struct datatype *type, int64_t bytes)
{
    return LIKELY(type->uniform_signature != SIGNATURE_MIXED) ? type->uniform_signature
                                                              : datatype_signature(type, bytes);
}

#endif
