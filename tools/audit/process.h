/* The process that is being loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As the command line has it. */
const char *process_name(void);

/* `name` ends in '='. An unset variable reads as empty. Only while the program is being loaded. */
const char *process_variable(const char *name);

/* Where a symbolic link leads. `target` has room for PATH_MAX bytes. */
bool process_read_link(const char *link, char *target);

/* Loads the program afresh with other values for some variables, given as NAME=VALUE up to a NULL.
 * Only before any of its code has run. Returns if that cannot be done. */
void process_restart(char *const *changes);
