/* Keeps the roll of bootstrap/roll.h, at the root of the tree.
 *
 * A rank's first MPI program is on roll 0, and on roll 1 if it opens its first session after
 * MPI_Finalize. Its next program is on rolls 2 and 3, and so on. */
#pragma once

#include "layout.h"
#include "message.h"

void attendance_init(const struct layout *layout, int ranks);

/* Answers a REPORT_ROLL. */
void attendance_serve(const struct message *report);

/* Takes note of a REPORT_ENDED. */
void attendance_note_end(const struct message *report);

/* The end of a rank for which others wait in MPI_Init, or NULL. */
const struct message *attendance_find_absentee(bool *has_come_before);
