/* A scan's rounds, made by one rank for a share of the data of all. */
#ifndef COLL_SCAN_H
#define COLL_SCAN_H

#include "coll/engine.h"

/* A member's results. `inclusive` starts as its operand, which is never written. */
struct scan_row {
    const char *inclusive, *exclusive;
};

struct scan_table {
    struct scan_row *rows;
    int count;
    bool wants_exclusive;
    int first_total; /* the first row whose inclusive result is wanted */
    char *slots;     /* two for each row */
    int64_t slot_bytes;
    void (*combine)(const struct coll *, const char *left, const char *right, char *out);
};

/* Gives the bits that the members would get by doubling. */
void scan_table_fill(const struct coll *coll, const struct scan_table *table);

#endif
