/* mpiexec's command line. */
#pragma once

#include "binding.h"

#include <stdbool.h>

/* NAME=VALUE strings; a later one overrides an earlier one. */
struct variables {
    char **entries;
    int count;
};

/* One section of `a : b : c`. */
struct program {
    char **argv;
    int ranks;
    const char *directory; /* NULL for mpiexec's own */
    struct variables variables;
};

struct options {
    struct program *programs;
    int program_count;
    int ranks;
    struct variables variables;
    const struct binding_level *bind_to; /* NULL for the default */
    bool tag_output;
};

/* Exits on a bad command line, --help or --version. The result points into argv. */
void options_parse(struct options *options, int argc, char **argv);
