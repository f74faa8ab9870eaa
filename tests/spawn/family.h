/* For test programs that spawn copies of themselves, each with a role as its first argument. */
#ifndef TUTTI_TEST_FAMILY_H
#define TUTTI_TEST_FAMILY_H

#include "test.h"

extern char *family_program; /* an absolute path */

/* Starts MPI. Returns the role, or "" in the first job. */
const char *family_start(int argc, char **argv, int thread_level);

MPI_Comm family_spawn(const char *role, int count, MPI_Comm comm);
MPI_Comm family_parent(void);

/* Checks messages of every protocol and some collectives. */
void family_exercise_inter(MPI_Comm inter);
void family_exercise(MPI_Comm comm);

#endif
