/* A rank's profile, of a fixed size. It follows the rank's board, and its times are in cpu_ticks.
 */
#ifndef OBSERVE_LEDGER_H
#define OBSERVE_LEDGER_H

#include "observe/board.h"

enum {
    LEDGER_SITES = 4096,
    LEDGER_NAME_BYTES = 256 * 1024,
    LEDGER_LANES = 256,   /* calls that are under way at once */
    LEDGER_CULPRITS = 4,  /* for each site */
    LEDGER_BINS = 512,    /* of the whole run */
    LEDGER_COLUMNS = 256, /* of destinations; in a larger job, neighbours share one */
    LEDGER_SIZES = 48,    /* empty messages, and then a class for each power of two */
    LEDGER_NOBODY = -1
};

enum { LEDGER_POINT_TO_POINT, LEDGER_COLLECTIVE, LEDGER_TRAFFIC_KINDS };

/* The calls of one function from one place. */
struct ledger_site {
    int64_t calls, ticks, waited, bytes;
    int64_t unblamed; /* waiting by tests, for whoever sends next */
    /* Those for whom it has waited longest. With more of them than this, these are lower bounds. */
    struct ledger_culprit {
        int64_t waited;
        int32_t rank;
    } culprits[LEDGER_CULPRITS];
    int32_t awaited;         /* at the latest question, until that wait ends; or LEDGER_NOBODY */
    uint64_t offset;         /* into the file, or a line of it if `is_source` */
    uint32_t function, file; /* in `names`, whose first is empty */
    bool is_source;
};

/* A call, or a run of failed tests. */
struct ledger_event {
    int64_t began, ticks, waited, bytes;
    int64_t calls;
    int32_t culprit;
    uint16_t site, lane;
};

/* A call that is under way, if `began` is not 0. */
struct ledger_lane {
    int64_t began;
    int64_t lull_began; /* 0 while it has work */
    int64_t waited, longest_lull, bytes;
    int64_t poll_ended; /* when the lane's previous call ended, if that was a failed test */
    int32_t site, culprit, destination;
    bool has_worked;
};

struct ledger_totals {
    int64_t began, ended; /* the second is 0 until the rank has left the job */
    int64_t cut;          /* when the first call began that has no event, or 0 */
    uint32_t site_count, event_count;
    uint32_t bin_shift; /* a bin's ticks, as a power of two */
    struct ledger_bin {
        int64_t ticks, waited;
    } bins[LEDGER_BINS];
    struct ledger_traffic {
        struct ledger_flow {
            int64_t messages, bytes;
        } to[LEDGER_COLUMNS], by_size[LEDGER_SIZES];
    } traffic[LEDGER_TRAFFIC_KINDS];
};

struct ledger {
    struct ledger_totals totals;
    uint32_t name_bytes, event_capacity;
    struct ledger_lane lanes[LEDGER_LANES];
    struct ledger_site sites[LEDGER_SITES];
    char names[LEDGER_NAME_BYTES];
    struct ledger_event events[];
};

static inline struct ledger *ledger_of(struct board *board)
{
    return (struct ledger *)(board + 1);
}

/* How far to shift a rank to get its column. */
static inline int ledger_column_shift(int ranks)
{
    int shift = 0;
    while ((ranks - 1) >> shift >= LEDGER_COLUMNS)
        shift++;
    return shift;
}

/* Enters a lane's call in the books, and frees the lane. */
void ledger_close_lane(struct ledger *ledger, struct ledger_lane *lane, int64_t now);

/* For the launcher, when a rank has died: its calls and their waits lasted until then. */
void ledger_close(struct ledger *ledger, int64_t end);

#endif
