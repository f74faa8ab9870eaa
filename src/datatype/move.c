/* The inner loops of the copy engine. A short run is a fixed number of moves of a fixed width, the
 * last of which overlaps the one before, so no byte outside the run is read or written. */
#include "datatype/move.h"
#include "base/compiler.h"
#include <string.h>

/* Calls function(arguments..., width, moves), with constants that suit `size`. */
#define SPECIALISE(size, function, ...)   \
    do {                                  \
        if ((size) == 8)                  \
            function(__VA_ARGS__, 8, 1);  \
        else if ((size) == 4)             \
            function(__VA_ARGS__, 4, 1);  \
        else if ((size) == 16)            \
            function(__VA_ARGS__, 16, 1); \
        else if ((size) > 128)            \
            function(__VA_ARGS__, 0, 0);  \
        else if ((size) > 96)             \
            function(__VA_ARGS__, 32, 4); \
        else if ((size) > 64)             \
            function(__VA_ARGS__, 32, 3); \
        else if ((size) > 48)             \
            function(__VA_ARGS__, 16, 4); \
        else if ((size) > 32)             \
            function(__VA_ARGS__, 16, 3); \
        else if ((size) > 16)             \
            function(__VA_ARGS__, 16, 2); \
        else if ((size) > 8)              \
            function(__VA_ARGS__, 8, 2);  \
        else if ((size) > 4)              \
            function(__VA_ARGS__, 4, 2);  \
        else if ((size) > 1)              \
            function(__VA_ARGS__, 2, 2);  \
        else                              \
            function(__VA_ARGS__, 1, 1);  \
    } while (0)

static ALWAYS_INLINE void move(char *to, const char *from, int64_t size, int64_t width, int moves)
{
    memcpy(to, from, moves ? width : size);
    if (moves > 2)
        memcpy(to + width, from + width, width);
    if (moves > 3)
        memcpy(to + 2 * width, from + 2 * width, width);
    if (moves > 1)
        memcpy(to + size - width, from + size - width, width);
}

/* For sizes that change from run to run, where few branches matter more than few moves. */
static ALWAYS_INLINE void move_any(char *to, const char *from, int64_t size)
{
    if (size > 32 || size < 4)
        memcpy(to, from, size);
    else if (size > 16)
        move(to, from, size, 16, 2);
    else if (size >= 8)
        move(to, from, size, 8, 2);
    else
        move(to, from, size, 4, 2);
}

void move_run(enum direction direction, char *typed, char *packed, int64_t size)
{
    move_any(direction == PACKING ? packed : typed, direction == PACKING ? typed : packed, size);
}

struct steps {
    int64_t count, to, from;
};

static struct steps steps_of(enum direction direction, const struct axis *axis)
{
    return direction == PACKING ? (struct steps){axis->count, axis->packed_step, axis->typed_step}
                                : (struct steps){axis->count, axis->typed_step, axis->packed_step};
}

static ALWAYS_INLINE void grid(char *to, const char *from, int64_t size, struct steps outer,
                               struct steps inner, int64_t width, int moves)
{
    for (int64_t i = 0; i < outer.count; i++) {
        char *row_to = to + i * outer.to;
        const char *row_from = from + i * outer.from;
#pragma GCC unroll 4
        for (int64_t j = 0; j < inner.count; j++)
            move(row_to + j * inner.to, row_from + j * inner.from, size, width, moves);
    }
}

void move_grid(enum direction direction, char *typed, char *packed, int64_t size,
               const struct axis *outer, const struct axis *inner)
{
    char *to = direction == PACKING ? packed : typed, *from = direction == PACKING ? typed : packed;
    struct steps rows = steps_of(direction, outer), columns = steps_of(direction, inner);
    SPECIALISE(size, grid, to, from, size, rows, columns);
}

static ALWAYS_INLINE void equal_runs(enum direction direction, char *typed, char *packed,
                                     int64_t size, const int64_t *offsets, int64_t count,
                                     int64_t width, int moves)
{
    if (direction == PACKING) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            move(packed + i * size, typed + offsets[i], size, width, moves);
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            move(typed + offsets[i], packed + i * size, size, width, moves);
    }
}

void move_equal_runs(enum direction direction, char *typed, char *packed, int64_t size,
                     const int64_t *offsets, int64_t count)
{
    SPECIALISE(size, equal_runs, direction, typed, packed, size, offsets, count);
}

void move_runs(enum direction direction, char *typed, char *packed, const int64_t *starts,
               const int64_t *offsets, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t size = starts[i + 1] - starts[i];
        if (direction == PACKING)
            move_any(packed, typed + offsets[i], size);
        else
            move_any(typed + offsets[i], packed, size);
        packed += size;
    }
}
