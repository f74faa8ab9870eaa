/* Copies that bypass the caches. */
#include "datatype/span.h"
#include "host/host.h"
#include <stdlib.h>

void move_long_bytes(char *to, const char *from, int64_t bytes)
{
    if (cpu_outgrows_caches(bytes, this_host.layout.ranks_per_cache) &&
        llabs((intptr_t)to - (intptr_t)from) >= bytes)
        cpu_copy_past_caches(to, from, bytes);
    else
        memmove(to, from, bytes);
}
