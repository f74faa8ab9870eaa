/* What this process knows of its job. bootstrap_start fills it in. */
#ifndef BOOTSTRAP_JOB_H
#define BOOTSTRAP_JOB_H

#include "bootstrap/registry.h"
#include <stdbool.h>
#include <stdint.h>

extern struct job {
    int rank, size;
    int application; /* which of the launcher's programs this is, or -1 */
    uint64_t id;     /* random and never 0, once the ranks have met; the same on all hosts */
    bool has_launcher;
    bool outlives_ranks; /* it was started with --with-ft */
    bool is_pretended;   /* the other ranks do not exist; see TUTTI_PRETEND */
    bool has_finished;   /* the launcher no longer stops this rank if another fails */
    bool has_registry;   /* the launcher keeps a registry, and the job has several ranks */
    int news;            /* the registry's latest answer */
    int launcher_cpus;   /* with a registry: the CPUs that the launcher has for this host's ranks */
} job;

/* If so, bootstrap_get waits for its value. */
static inline bool bootstrap_starts_without_barriers(void)
{
    return job.news & REGISTRY_NO_START_BARRIERS;
}

/* If so, bootstrap_barrier is only among the ranks that the registry has released. */
static inline bool bootstrap_ends_without_barriers(void)
{
    return job.news & REGISTRY_NO_END_BARRIERS;
}

#endif
