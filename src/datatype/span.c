/* Copies that are too long for a core's own caches. */
#include "datatype/span.h"
#include "base/integers.h"
#include "host/host.h"
#include <stdlib.h>

void move_long_bytes(char *to, const char *from, int64_t bytes)
{
    if (llabs((intptr_t)to - (intptr_t)from) < bytes) {
        memmove(to, from, bytes);
    } else if (cpu_outgrows_caches(bytes, this_host.layout.ranks_per_cache)) {
        cpu_copy_past_caches(to, from, bytes);
    } else {
        for (int64_t done = 0; done < bytes; done += STRING_COPY_BYTES)
            memcpy(to + done, from + done, min64(bytes - done, STRING_COPY_BYTES));
    }
}
