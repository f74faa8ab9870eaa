/* Seeded fuzzing. Each case runs in a process of its own, since parsers refuse input by exiting. */
#ifndef TUTTI_TEST_FUZZ_H
#define TUTTI_TEST_FUZZ_H

#include "test.h"

enum { FUZZ_BYTES = 8192 };

struct fuzz_input {
    char bytes[FUZZ_BYTES + 1]; /* a NUL follows them */
    int length;
};

/* Runs so many cases, times FUZZ_SCALE. A case must return or exit, and some must do each. */
void fuzz_run(const char *name, void (*run_case)(void), int cases);

/* The case's random numbers: from 0 to limit - 1, and one that is likely to be at some edge. */
int fuzz_below(int limit);
int64_t fuzz_edge(void);

#define FUZZ_PICK(array) ((array)[fuzz_below(LENGTH(array))])

/* Makes a few random changes to a sound text, or sometimes none. */
void fuzz_text(struct fuzz_input *input, const char *sound);

/* Overwrites a random aligned number of 1, 4 or 8 bytes. */
void fuzz_field(void *structure, size_t bytes);

#endif
