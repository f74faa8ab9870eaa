/* The settings that the commands read themselves. base/settings.h has the table of all. */
#pragma once

#include <stdbool.h>

/* An environment variable, or NULL if it is unset or empty. */
const char *setting_text(const char *name);
/* Whether it is a number that only mpiexec reads. If so, this sets its lowest value. */
bool setting_find_least(const char *name, int *least);
/* One of those. Dies if it is set to anything but a whole number from its lowest value up. */
int setting_number(const char *name, int otherwise);
