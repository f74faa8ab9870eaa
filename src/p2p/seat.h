/* Spreading crowded ranks evenly over the cores while they do little but take turns.
 *
 * To the kernel five yielding ranks on one core and three on the next look balanced, yet every
 * exchange then takes five turns instead of four. Binding would cure that, but would stop the
 * kernel from moving a rank that computes to a core that is idle. So each rank has a seat, to which
 * it goes back when it finds itself elsewhere in a run of short waits, and it stays free to be
 * moved. */
#ifndef P2P_SEAT_H
#define P2P_SEAT_H

#include <stdbool.h>

/* For each yield of a crowded rank. */
void seat_count_turn(void);

/* Whether all the ranks of this core have reached an exchange, which waits for a few on other
 * cores. A yield would then only run ranks that have nothing to do. */
bool seat_is_last_of_core(void);

#endif
