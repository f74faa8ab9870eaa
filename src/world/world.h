/* Where the process stands between MPI_Init and MPI_Finalize. */
#ifndef WORLD_WORLD_H
#define WORLD_WORLD_H

#include <stdbool.h>

enum world_stage { WORLD_UNBORN, WORLD_RUNNING, WORLD_FINALIZED };

extern enum world_stage world_stage;

static inline bool world_is_running(void)
{
    return world_stage == WORLD_RUNNING;
}

#endif
