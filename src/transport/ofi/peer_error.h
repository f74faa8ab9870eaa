/* Transfers that fail, and peers that never answer. */
#ifndef TRANSPORT_OFI_PEER_ERROR_H
#define TRANSPORT_OFI_PEER_ERROR_H

#include <stdbool.h>

#include "base/compiler.h"

struct peer_error {
    int rank, silent_seconds;
    const char *cause;
};

enum { ANY_PEER = -1 };

/* These five need the provider's lock. Any thread may find a failure, and the rank takes it at its
 * next poll. Where ranks may die, mpiexec first gets time to say that this one has. */
void peer_error_note(int rank, const char *cause);
/* For a transfer that has ended. Notes its failure, or that it is short, and returns whether it
 * did. */
bool peer_error_note_unless_whole(int rank, const char *failure, bool is_whole);
void peer_error_suspect(int rank, int seconds);
void peer_error_excuse(int rank);
struct peer_error peer_error_take(void); /* all zeros if there is none */

/* Ends the job if there is a cause, and otherwise warns. */
COLD void peer_error_report(struct peer_error error);

COLD void peer_error_reject(int rank);

#endif
