/* A pass of progress: one look at everything that may have work. */
#ifndef P2P_PASS_DISPATCH_H
#define P2P_PASS_DISPATCH_H

#include <stdbool.h>

/* A hook, for each pass while `failures.is_due`. It is told whether the pass has found other work,
 * and returns whether it has done any. */
extern bool (*dispatch_serve_faults)(bool is_busy);

/* Starts the transports, and gives the wait loop its hooks. See host_meet for the argument. */
void dispatch_start(bool is_for_session);

#endif
