/* A program may poll a window with calls that never wait. Those calls must still serve other ranks,
 * and must let them run when cores are short. */
#ifndef RMA_PACE_H
#define RMA_PACE_H

#include "base/linux.h"
#include "rma/server.h"

/* A call that follows no write is probably polling, and costs more. */
enum { PACE_BUDGET = 4096, PACE_IDLE_COST = 16 };

/* How long a rank polls for a lock, and a shared lock gives way to exclusive ones that wait. It
 * must not give way for ever, since the holders may be waiting for it. */
enum { LOCK_PATIENCE = MILLISECOND };

extern struct pace {
    int budget;
    bool has_written;
    bool has_written_lately; /* since it last gave way */
    const char *latest_read; /* in a window that it reaches directly */
} pace;

/* Makes progress once, and lets other threads and oversubscribed ranks have a turn. */
void pace_give_way(void);

void pace_catch_up(void);

static inline void pace_account_for_writes(void)
{
    pace.has_written_lately |= pace.has_written;
    pace.has_written = false;
}

static inline bool pace_is_due(void)
{
    return UNLIKELY(pace.budget < 0) || server_count;
}

static inline void pace_call(void)
{
    pace.budget -= pace.has_written ? 1 : PACE_IDLE_COST;
    pace_account_for_writes();
    if (pace_is_due())
        pace_catch_up();
}

/* For a call that returns a complete request. A flush usually follows, and so shares the cost. */
static inline void pace_request(void)
{
    pace.budget -= pace.has_written ? 1 : PACE_IDLE_COST / 4;
    if (pace_is_due()) {
        pace_account_for_writes();
        pace_catch_up();
    }
}

#endif
