/* The courier: a thread that keeps the fabric moving while the program is outside MPI.
 *
 * It sends frames that were held back to share a packet, finishes sends that the provider has only
 * queued, and answers connections. It never looks at a frame. */
#ifndef TRANSPORT_COURIER_H
#define TRANSPORT_COURIER_H

#include "base/linux.h"

/* How soon the courier must look in, in nanoseconds. */
enum courier_pace {
    COURIER_HURRIED = 200 * MICROSECOND,
    COURIER_WATCHFUL = 10 * MILLISECOND,
    COURIER_IDLE = 1 * SECOND
};

/* While it is set, frames wait to share a packet with the next one, as those of a burst do.
 * Nobody may wait for them before a later frame or poll, so the courier need not hurry. */
extern bool courier_holds_frames;

/* `errand` runs with the lock held. */
void courier_start(void (*errand)(void));
void courier_stop(void);

/* Guards the provider, and all that a transfer's `finish` touches. */
void courier_lock(void);
void courier_unlock(void);

/* With the lock held. */
void courier_call(enum courier_pace pace);

#endif
