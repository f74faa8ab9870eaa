/* Seeded random traffic of every kind, all of it verified. */
#ifndef TUTTI_TEST_ROBUSTNESS_WORK_H
#define TUTTI_TEST_ROBUSTNESS_WORK_H

#include "p2p/message.h"

/* These take the place of p2p_init and p2p_finalize. */
void work_start(int thread_level);
int work_finish(void);

/* Collective. A round has messages, collectives on a new communicator, a window and a nap. */
void work_rounds(int rounds);

#endif
