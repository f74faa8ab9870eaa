/* Writing text into JSON. */
#pragma once

#include <stdio.h>

/* Writes any bytes as a string that is valid JSON, and inert within an HTML script element. */
void json_write_string(FILE *file, const char *text);
