/* Going on without the ranks that die, under --with-ft. mpiexec alone says who has died, so no rank
 * is ever taken for dead by some and not by others. */
#pragma once

#include "placement/layout.h"
#include "tree/message.h"

void survival_init(const struct options *options, const struct layout *hosts);

/* Until a rank is through its start, the others may still need all. */
void survival_begin(void);
bool survival_has_begun(void);

/* For REPORT_ENDED. `cause` completes a sentence that starts with the rank, and is NULL if that has
 * not died. */
void survival_note_end(const struct message *report, int status, const char *cause);

/* For REPORT_HOST_FAILED. Returns how many ranks were still running on those hosts. */
int survival_note_loss(const struct message *report);

void survival_condemn(const struct message *report);

/* The status of the first death if no rank is left to give one, and otherwise 0. */
int survival_status(void);
