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

/* Batons would otherwise stay for ever with pairs that have stopped talking. */
static void give_and_take_back(void)
{
    while (batons.count)
        baton_send_home(batons.held[--batons.count]);
    /* Acquire: the last reader's loads come before our stores. */
    take_own(atomic_exchange_explicit(&segment.mailboxes[segment.rank].batons_back, 0,
                                      memory_order_acquire));
}

bool batons_find_for(int reader)
{
    for (int i = batons.count - 1; i >= 0; i--) {
        uint32_t baton = batons.held[i];
        if (baton_may_go_to(baton, reader)) {
            batons.held[i] = batons.held[batons.count - 1];
            batons.held[batons.count - 1] = baton;
            return true;
        }
    }
    static unsigned misses;
    if (++misses % MISSES_PER_COLLECTION)
        return false;
    give_and_take_back();
    return batons.count;
}

void baton_send_home(uint32_t baton)
{
    /* Release: pairs with give_and_take_back. */
    atomic_fetch_or_explicit(&segment.mailboxes[baton_home(baton)].batons_back,
                             1U << baton_number(baton) % BATONS_PER_RANK, memory_order_release);
}
