/* A one-sided operation whose arguments have been checked, and what it does to memory. */
#ifndef RMA_OPERATION_H
#define RMA_OPERATION_H

#include "base/integers.h"
#include "datatype/span.h"
#include "op/combine.h"
#include "op/kernel.h"

enum access_kind { ACCESS_PUT, ACCESS_GET, ACCESS_ACCUMULATE, ACCESS_COMPARE, ACCESS_KINDS };

enum { COMPARE_BYTES = 16 }; /* the widest integer */

struct access {
    enum access_kind kind;
    struct span origin; /* what goes to the target; may be empty */
    struct span result; /* for what comes back, and just as long; may be empty */
    /* As long as the longer of those. Its base counts from that of the target's part. */
    struct span target;
    const void *compare;
    enum op_id op;
    op_kernel *kernel; /* NULL for MPI_REPLACE and MPI_NO_OP */
    int64_t unit;      /* an accumulation may be cut only at multiples of this many bytes */
};

void operation_copy_scattered(const struct span *to, const struct span *from);
bool operation_compare_scattered(const struct span *target, const void *compare);

/* Copies as many bytes as the shorter one has. A rank's buffer may overlap its own part of a
 * window. */
static ALWAYS_INLINE void operation_copy(struct span to, struct span from)
{
    int64_t bytes = min64(to.bytes, from.bytes);
    if (UNLIKELY(!to.type->dense || !from.type->dense))
        operation_copy_scattered(SPAN_SPILL(to), SPAN_SPILL(from));
    else
        move_bytes(span_address(&to), span_address(&from), bytes);
}

/* Carries out an access whose target is at `base`. The caller makes it atomic. Returns whether it
 * wrote to the target. */
static ALWAYS_INLINE bool operation_apply(const struct access *access, char *base)
{
    struct span target = {address_plus(base, (intptr_t)access->target.base), access->target.type,
                          access->target.offset, access->target.bytes};
    bool writes = access->origin.bytes;
    if (access->kind == ACCESS_COMPARE)
        writes = LIKELY(target.type->dense)
                     ? memcmp(span_address(&target), access->compare, target.bytes) == 0
                     : operation_compare_scattered(SPAN_SPILL(target), access->compare);
    if (access->result.bytes)
        operation_copy(access->result, target);
    if (!writes)
        return false;
    if (!access->kernel)
        operation_copy(target, access->origin);
    else if (LIKELY(target.type->dense && access->origin.type->dense))
        access->kernel(span_address(&access->origin), span_address(&target), span_address(&target),
                       access->origin.bytes);
    else
        combine_spans(&(struct reduction){.kernel = access->kernel, .unit = access->unit},
                      SPAN_SPILL(access->origin), SPAN_SPILL(target));
    return true;
}

/* The first byte that `count` items touch and the one after the last, from `offset`. Neither the
 * count nor the type is empty. Returns false if they do not fit in 64 bits. */
static ALWAYS_INLINE bool operation_reach(const struct datatype *type, int64_t count,
                                          int64_t offset, int64_t *first, int64_t *end)
{
    int64_t last;
    return !__builtin_mul_overflow(count - 1, type->extent, &last) &&
           !__builtin_add_overflow(offset, type->true_lb, first) &&
           !__builtin_add_overflow(*first, type->true_extent, end) &&
           (last < 0 ? !__builtin_add_overflow(*first, last, first)
                     : !__builtin_add_overflow(*end, last, end));
}

#endif
