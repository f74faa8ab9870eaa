/* Spreading oversubscribed ranks evenly over the cores while they do little but take turns.
 *
 * To the kernel five yielding ranks on one core and three on the next look balanced, yet every
 * exchange then takes five turns instead of four. Binding would cure that, but would stop the
 * kernel from moving a rank that computes to a core that is idle. So each rank has a home CPU, to
 * which it goes back when it finds itself elsewhere in a run of short waits, and it stays free to
 * be moved. */
#ifndef PROGRESS_HOME_CPU_H
#define PROGRESS_HOME_CPU_H

#include "host/header.h"
#include "host/host.h"
#include "object/peer.h"

enum { TURN_TIME = 2500 }; /* about the nanoseconds that one yield to another rank takes */

/* For a peer on this machine. */
bool home_cpu_is_shared_with(peer_id peer);

/* Whether such a peer seems to run on another core just now. Only a wait tells that it has left. */
bool home_cpu_runs_beside(peer_id peer);

/* A hint, so relaxed order is enough. */
static inline void home_cpu_note_absence(bool has_left)
{
    if (this_host.is_oversubscribed)
        atomic_store_explicit(&this_host.header->processes[this_host.rank].has_left_core, has_left,
                              memory_order_relaxed);
}

/* The nanoseconds of CPU time that the ranks of this home CPU and of this host have had, as far as
 * that can be told. */
struct cpu_times {
    int64_t home, job;
};
struct cpu_times home_cpu_times(void);

/* For each yield of an oversubscribed rank. */
void home_cpu_count_turn(void);

#endif
