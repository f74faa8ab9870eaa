/* The checking that a rank does while it has nothing else to do. */
#ifndef P2P_WATCH_H
#define P2P_WATCH_H

#include "check/mode.h"
#include "check/text.h"

/* Before each sleep, and just after progress has found nothing. A lull is a stretch of time without
 * progress. Returns whether anything has changed that could end a wait. */
bool watch_before_sleep(int64_t lull_began, int64_t lull_length);

/* For a program that polls. It counts as running, but its collectives may still disagree. */
void watch_while_polling(void);

static inline void watch_after_failed_test(void)
{
    static unsigned failures;
    if (CHECKING && ++failures % 64 == 0)
        watch_while_polling();
}

/* Once all ranks are in MPI_Finalize. */
void watch_finish(void);

/* Adds the row of this rank's wait, and any near miss. */
void watch_describe_wait(struct text *rows);

#endif
