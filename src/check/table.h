/* A table of what ranks do, with like rows folded together. The launcher has this too. */
#ifndef CHECK_TABLE_H
#define CHECK_TABLE_H

#include "check/text.h"

struct table_row {
    int rank;
    char *place; /* NULL in a remark, which follows the table */
    char *detail;
    /* These may be 0. */
    int urgency;          /* the highest comes first */
    const char *activity; /* a word before the detail; equal ones have one address */
    double seconds;       /* follows that word */
    /* The table's own. */
    int order, line;
};

struct table {
    struct table_row *rows;
    int count, capacity;
};

/* Each line of `lines` is a row: a place, a tab, and what the rank does there. A line with no tab
 * is a remark. The rest of each row is that of `model`. */
void table_add_rows(struct table *table, struct table_row model, const char *lines);

/* Of the last row that a rank has. */
void table_set_place(struct table *table, int rank, const char *place);

/* Adds such as "ranks 0,2-5": those of the rows that have at least this urgency. */
void table_name_urgent_ranks(struct text *text, struct table *table, int urgency);

/* Adds the table and its remarks to a text, and leaves it empty. */
void table_finish(struct table *table, struct text *text);

#endif
