/* Keeps the registry of bootstrap/registry.h, at the root of the tree.
 *
 * A rank's first MPI program is in round 0, and in round 1 if it opens its first session after
 * MPI_Finalize. Its next program is in rounds 2 and 3, and so on. */
#pragma once

#include "placement/layout.h"
#include "tree/message.h"

void registry_init(const struct layout *layout, int ranks);

/* Answers a REPORT_REGISTRY. */
void registry_serve(const struct message *report);

/* Takes note of a REPORT_ENDED. */
void registry_note_end(const struct message *report);

/* The end of a rank for which others wait in MPI_Init, or NULL. */
const struct message *registry_find_absentee(bool *has_come_before);

/* No rank waits for this one to leave, since it has died. */
void registry_excuse(int rank);
