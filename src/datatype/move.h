/* The inner loops of the copy engine, each specialised for small sizes of run. */
#ifndef DATATYPE_MOVE_H
#define DATATYPE_MOVE_H

#include <stdint.h>

enum direction { PACKING, UNPACKING };

/* One dimension of a grid of runs, with its steps in the typed and in the packed buffer. */
struct axis {
    int64_t count, typed_step, packed_step;
};

void move_run(enum direction direction, char *typed, char *packed, int64_t size);

/* Moves outer->count times inner->count runs of `size` bytes. Neither count is 0. */
void move_grid(enum direction direction, char *typed, char *packed, int64_t size,
               const struct axis *outer, const struct axis *inner);

/* Moves `count` runs of `size` bytes, at `offsets` in the typed buffer. */
void move_equal_runs(enum direction direction, char *typed, char *packed, int64_t size,
                     const int64_t *offsets, int64_t count);

/* As above, where run i has starts[i + 1] - starts[i] bytes. */
void move_runs(enum direction direction, char *typed, char *packed, const int64_t *starts,
               const int64_t *offsets, int64_t count);

#endif
