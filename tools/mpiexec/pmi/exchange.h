/* The job's key-value store and barrier, as this host sees them.
 *
 * Only mpiexec holds the whole store. An agent asks for a key when a rank below it does, and
 * remembers the answer until the next barrier. */
#pragma once

#include "tree/message.h"

#include <stdbool.h>

void exchange_init(int local_ranks, bool outlives_ranks);

/* Serves a report if it can be served here. If not, it must go up the tree. */
bool exchange_serve(const struct message *report);

/* Sees every order that reaches this host or passes through it. */
void exchange_observe_order(const struct message *order);

/* A rank of this host enters the barrier. */
void exchange_enter_barrier(void);

/* At the root: whether some rank is in the barrier. */
bool exchange_is_waiting(void);

/* No barrier waits for one of this host's ranks any more. */
void exchange_excuse(bool is_in_barrier);
