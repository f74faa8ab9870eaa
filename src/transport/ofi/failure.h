/* Transfers that fail, and peers that never answer. */
#ifndef TRANSPORT_OFI_FAILURE_H
#define TRANSPORT_OFI_FAILURE_H

#include "base/compiler.h"

struct failure {
    int rank, silent_seconds;
    const char *cause;
};

enum { FAILURE_OF_ANY = -1 };

/* These four need the provider's lock. Any thread may find a failure, and the rank takes it at its
 * next poll. Where ranks may die, mpiexec first gets time to say that this one has. */
void failure_note(int rank, const char *cause);
void failure_suspect(int rank, int seconds);
void failure_excuse(int rank);
struct failure failure_take(void); /* all zeros if there is none */

/* Ends the job if there is a cause, and otherwise warns. */
COLD void failure_report(struct failure failure);

COLD void failure_reject(int rank);

#endif
