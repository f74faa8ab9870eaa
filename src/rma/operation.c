/* Operations on data that is not one run of bytes. */
#include "rma/operation.h"
#include "op/device.h"

enum { PIECE_BYTES = 8192 };

void operation_copy_scattered(const struct span *to, const struct span *from)
{
    int64_t bytes = min64(to->bytes, from->bytes);
    if (to->type->dense)
        span_read(from, 0, bytes, span_address(to));
    else if (from->type->dense)
        span_write(to, 0, bytes, span_address(from));
    else /* only a server starts within a buffer, and its other side is dense */
        datatype_copy(to->type, to->base, from->type, from->base, bytes);
}

bool operation_compare_scattered(const struct span *target, const void *compare)
{
    char seen[COMPARE_BYTES];
    datatype_pack(target->type, target->base, target->offset, target->bytes, seen);
    return memcmp(seen, compare, target->bytes) == 0;
}

void operation_combine_scattered(const struct span *target, const struct span *origin,
                                 op_kernel *kernel, int64_t unit)
{
    if (target->type->is_twin || origin->type->is_twin) {
        device_combine(&(struct reduction){.kernel = kernel, .unit = unit}, origin, target);
        return;
    }
    char left[PIECE_BYTES], right[PIECE_BYTES];
    int64_t piece = PIECE_BYTES / unit * unit;
    for (int64_t done = 0; done < origin->bytes; done += piece) {
        int64_t bytes = min64(piece, origin->bytes - done);
        span_read(origin, done, bytes, left);
        span_read(target, done, bytes, right);
        kernel(left, right, right, bytes);
        span_write(target, done, bytes, right);
    }
}
