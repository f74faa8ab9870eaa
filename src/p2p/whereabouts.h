/* Telling the launcher, when it asks, what this rank waits for. */
#ifndef P2P_WHEREABOUTS_H
#define P2P_WHEREABOUTS_H

#include "observe/observe.h"

COLD void whereabouts_answer(bool is_polling, int64_t waited);

static inline void whereabouts_before_sleep(int64_t waited)
{
    if (UNLIKELY(observe_is_asked()))
        whereabouts_answer(false, waited);
}

/* Returns whether the caller must now answer. */
static inline bool whereabouts_note_failed_test(void)
{
    if (OBSERVING)
        atomic_store_explicit(&own_board->has_polled, true, memory_order_relaxed);
    return UNLIKELY(observe_is_asked());
}

#endif
