/* The ranks' fabric addresses and the job's secret, kept in the launcher's store. */
#ifndef TRANSPORT_DIRECTORY_H
#define TRANSPORT_DIRECTORY_H

#include <stddef.h>
#include <stdint.h>

/* Rank 0 makes the secret before a barrier, and all learn it after. A loose start has mpiexec's. */
void directory_make_secret(void);
void directory_learn_secret(void);

/* Before a barrier, after which any rank can be looked up. */
void directory_add_self(void);

/* The provider's handle for a rank. It takes the courier's lock. */
uint64_t directory_look_up(int rank);

const char *directory_host_of(int rank);

#endif
