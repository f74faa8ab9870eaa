/* Operations on data that is not one run of bytes. */
#include "rma/operation.h"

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
