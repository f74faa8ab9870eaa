/* Spreading crowded ranks evenly over the cores while they do little but take turns.
 *
 * To the kernel five yielding ranks on one core and three on the next look balanced, yet every
 * exchange then takes five turns instead of four. Binding would cure that, but would stop the
 * kernel from moving a rank that computes to a core that is idle. So each rank has a seat, to which
 * it goes back when it finds itself elsewhere in a run of short waits, and it stays free to be
 * moved. */
#ifndef P2P_SEAT_H
#define P2P_SEAT_H

#include "object/peer.h"

enum { SEAT_TURN_TIME = 2500 }; /* about the nanoseconds that one yield to another rank takes */

/* For a peer on this machine. */
bool seat_is_shared_with(peer_id peer);

/* The nanoseconds of CPU time that the ranks of this seat and of this host have had, as far as that
 * can be told. */
struct cpu_times {
    int64_t seat, job;
};
struct cpu_times seat_cpu_times(void);

/* For each yield of a crowded rank. */
void seat_count_turn(void);

/* How many nanoseconds to spin before the first yield. That pays when a collective waits only for a
 * few ranks elsewhere, and the other ranks of this core wait for it too: a yield would run ranks
 * that have nothing to do. */
int64_t seat_patience(void);

#endif
