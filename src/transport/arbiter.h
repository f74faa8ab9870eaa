/* Choosing the one rank that reports a failure or a warning, however many have found it. */
#ifndef TRANSPORT_ARBITER_H
#define TRANSPORT_ARBITER_H

#include "transport/interface.h"
#include <stdint.h>

/* Each is true for the first rank to ask, and is safe in a signal handler. A warning is known by a
 * hash, which is not 0. */
bool arbiter_claim_failure(void);
bool arbiter_claim_warning(uint64_t hash);

/* In a job that spans hosts, rank 0 opens before a barrier and the others join after it. */
void arbiter_open(struct interface interface);
void arbiter_join(void);
void arbiter_close(void);

#endif
