/* A window of the file in an aggregator's memory, and the patterns of the ranks' bytes in it. */
#ifndef IO_WINDOW_H
#define IO_WINDOW_H

#include "io/file.h"

/* A `struct stripe` whose offset counts from the window's start. */
struct window_stripe {
    int32_t offset, bytes, count, stride;
};

/* A regular pattern is whole runs, with perhaps part of one at each end. */
enum { PATTERN_HEAD_STRIPES = 3 };

/* It travels as its head and then, if there are any, its further stripes. All zeros is empty. */
struct pattern {
    struct pattern_head {
        int32_t length, bytes;
        struct window_stripe stripes[PATTERN_HEAD_STRIPES];
    } head;
    struct window_stripe *further;
    int64_t capacity;
};

/* Describes a stretch of a view that lies in the window at `offset`. */
void pattern_describe(struct pattern *pattern, const struct view *view, struct stretch stretch,
                      int64_t offset);

/* The bytes of the stripes after the head, for which it makes room. */
int64_t pattern_prepare_further(struct pattern *pattern);

/* A type, with one reference, of which one item at the window's start is the pattern. */
struct datatype *pattern_type(const struct pattern *pattern);

/* The first offset that could not be moved, and why: an errno, or 0 for the end of the file. */
struct shortfall {
    int64_t offset, number;
};

static inline void shortfall_merge(struct shortfall *first, struct shortfall other)
{
    if (other.offset < first->offset)
        *first = other;
}

struct file_window {
    int64_t offset;
    char *data;
    uint64_t *covered; /* for writing: a bit for each byte */
    struct shortfall shortfall;
};

/* Reads what a pattern from each rank needs, or writes exactly the bytes that they cover. */
void window_move(struct file_window *window, struct file *file, bool writes,
                 const struct pattern *patterns);

#endif
