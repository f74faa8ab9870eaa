/* Forwards the ranks' standard output and error, promptly and in whole lines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void output_init(int ranks, bool tag_lines);

/* Gives the descriptors that a rank writes to, for the caller to close; they may be the same.
 * Returns false, with errno, if they cannot be made. */
bool output_open(int rank, int *output_fd, int *error_fd);

/* Writes the held text that has waited long enough. Returns when to call again, or NEVER. */
int64_t output_tick(void);

/* Forwards everything that the rank has written so far. */
void output_drain(int rank);

/* Writes "mpiexec: ..." on a line of its own. */
void output_say(const char *message);

/* The errno with which output was first lost, or 0. */
int output_error(void);
