/* Where the process stands between MPI_Init and MPI_Finalize, and with its sessions. */
#ifndef WORLD_WORLD_H
#define WORLD_WORLD_H

#include <stdbool.h>

enum world_stage { WORLD_UNBORN, WORLD_RUNNING, WORLD_FINALIZED };

extern enum world_stage world_stage;

extern int world_users; /* the open sessions, and one more while the world is running */
extern bool world_has_joined, world_has_had_sessions;

/* Such as "MPI_THREAD_SINGLE"; NULL for any other number. */
const char *thread_level_name(int level);

/* Whether MPI may be called. */
static inline bool world_is_open(void)
{
    return world_users > 0;
}

static inline bool world_is_running(void)
{
    return world_stage == WORLD_RUNNING;
}

#endif
