/* Hearing of deaths: from mpiexec within this job, and by a broken connection in any other. Neither
 * says so of a process that will be heard from again. */
#ifndef FAULT_DEATH_H
#define FAULT_DEATH_H

#include <stdbool.h>

void deaths_listen(void);

/* Adds those that have been heard of to `failures`, once what they had sent has been read. Returns
 * whether any must wait for a later pass. */
bool deaths_take_effect(bool is_busy);

/* Waits until all ranks of the job have come here or died, and serves them meanwhile. */
void deaths_await_survivors(void);

#endif
