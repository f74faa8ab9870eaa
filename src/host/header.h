/* The start of a host's shared memory. */
#ifndef HOST_HEADER_H
#define HOST_HEADER_H

#include "host/layout.h"
#include "host/link.h"
#include "net/adapter.h"
#include "net/election.h"
#include <sched.h>

struct host_header {
    _Atomic uint64_t job_id;       /* random, and never 0 */
    _Atomic int64_t start_time;    /* of the first rank to attach, by linux_now */
    int stated_cores, quota_cores; /* as rank 0 sees them */
    atomic_int cores;              /* as the first rank to count them has found */
    atomic_int gpus;               /* likewise: 1 for some, or -1 for none */
    _Atomic struct layout layout;  /* likewise */
    _Atomic uint64_t usable_cpus[CPU_SETSIZE / 64];
    struct election_claims claims;

    /* What rank 0 has found for all; see net/route.h. */
    atomic_uint route_is_settled;
    char route[INTERFACE_TEXT_BYTES]; /* from interface_format, or empty */
    struct usable_adapters usable_adapters;

    struct host_link link;

    struct host_process {
        _Alignas(CACHE_LINE) atomic_bool has_left_core; /* see progress/home_cpu.h */
        pid_t pid;
        uint64_t pid_namespace;
        _Atomic uint8_t adapter_distances[ADAPTER_LIMIT];
    } processes[]; /* by rank */
};

#endif
