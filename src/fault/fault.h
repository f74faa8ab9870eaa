/* Outliving the death of ranks, as User-Level Failure Mitigation (ULFM) defines it.
 *
 * A death or a revocation takes effect in a pass of progress, which then ends the operations that
 * it stops. Later ones find it in object/failure.h. */
#ifndef FAULT_FAULT_H
#define FAULT_FAULT_H

#include "object/comm.h"

void fault_start(void);

/* Once the rank needs no other to start. */
void fault_listen(void);

/* Where the job outlives its ranks: ends the processes of a communicator, this one last. */
_Noreturn void fault_abort(struct comm *comm, int exit_code);

#endif
