/* The batons that a rank begins with, and their way back to it. */
#include "transport/baton.h"

/* In one-way traffic a baton gains nothing, and its way back costs a cache line. */
enum { MISSES_PER_COLLECTION = 1024 };

_Static_assert(BATONS_PER_RANK <= 32, "a rank's batons must fit in a mask");

struct batons batons;

static void take_own(uint32_t mask)
{
    for (uint32_t i = 0; i < BATONS_PER_RANK; i++)
        if (mask >> i & 1)
            baton_keep((segment.rank * BATONS_PER_RANK + i) * CACHE_LINE + BATON_MARK);
}

void batons_start(void)
{
    take_own(UINT32_MAX);
}

bool batons_collect(void)
{
    static unsigned misses;
    if (++misses % MISSES_PER_COLLECTION)
        return false;
    /* Acquire: the last reader's loads come before our stores. */
    take_own(atomic_exchange_explicit(&segment.mailboxes[segment.rank].batons_back, 0,
                                      memory_order_acquire));
    return batons.count;
}

void baton_send_home(uint32_t baton)
{
    uint32_t number = baton_number(baton);
    /* Release: pairs with batons_collect. */
    atomic_fetch_or_explicit(&segment.mailboxes[number / BATONS_PER_RANK].batons_back,
                             1U << number % BATONS_PER_RANK, memory_order_release);
}
