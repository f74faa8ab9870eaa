/* What the ranks of a host know together about the link that they share; see
 * transport/ofi/pacing.h.
 */
#ifndef HOST_LINK_H
#define HOST_LINK_H

#include "base/cpu.h"
#include <stdatomic.h>
#include <stdint.h>

enum { REMEMBERED_HOSTS = 256 };

struct host_link {
    _Alignas(CACHE_LINE) atomic_int bulks; /* that are coming in */
    /* The shortest that any rank has seen. A host takes its place from another that has had it. */
    _Alignas(CACHE_LINE) _Atomic struct round_trip {
        int32_t host, nanoseconds; /* which are 0 while the place is free */
    } round_trips[REMEMBERED_HOSTS];
};

#endif
