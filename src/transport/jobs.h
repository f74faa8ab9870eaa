/* Connections to other jobs, as far as spawning and connecting need to steer them.
 *
 * A process sends on connections that it has opened, and receives on those that it has accepted, so
 * two that call each other at once need not agree on anything. */
#ifndef TRANSPORT_JOBS_H
#define TRANSPORT_JOBS_H

#include "net/dynamic_peer.h"

/* Fills in `own_address`, whose holders can then send to this process. Returns false with errno
 * set. */
bool jobs_listen(bool serves_network);

/* Opens a connection to the dynamic peer of that number, unless there is one. */
void jobs_connect(int number);

/* Whether a connection has yet to be made; and whether closing those to a job, or with NULL to any,
 * could lose something. */
bool jobs_are_connecting(void);
bool jobs_have_unsent(const struct other_job *other);

/* Closes the connections to a job. No channel may lead there any more. */
void jobs_hang_up(struct other_job *other);

/* Called once for a job that has died or cannot be reached. */
extern void (*jobs_on_loss)(const struct other_job *other);

/* Called in its place where this job outlives its ranks, for each process that it has called. */
extern void (*jobs_on_death)(int number);

/* Between these two, each change in the descriptor ends a sleep and counts as progress. The second
 * closes it. Both ignore -1. */
void jobs_watch(int descriptor);
void jobs_unwatch(int descriptor);

#endif
