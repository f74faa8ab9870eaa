/* The claim counters. */
#include "transport/claim.h"
#include "transport/segment.h"

static uint16_t free_counters[CLAIMS_PER_RANK];
static int free_count, touched_count;

static _Atomic uint64_t *counter_of(const struct claim *claim, int sender)
{
    return &segment_home(sender)->claims[claim->counter];
}

void claim_open(struct claim *claim, const void *data, int64_t first_unsent)
{
    if (!free_count && touched_count == CLAIMS_PER_RANK)
        return;
    claim->address = (uintptr_t)data;
    claim->counter = free_count ? free_counters[--free_count] : touched_count++;
    claim->origin = *counter_of(claim, segment.rank) - first_unsent;
}

void claim_close(const struct claim *claim)
{
    free_counters[free_count++] = claim->counter;
}

/* Both are sequentially consistent, which puts the receiver's read before its claim, and the claim
 * before the sender's reuse of the buffer. */
int64_t claim_position(const struct claim *claim, int sender)
{
    return (int64_t)(*counter_of(claim, sender) - claim->origin);
}

bool claim_take(const struct claim *claim, int sender, int64_t from, int64_t to)
{
    uint64_t expected = claim->origin + from;
    return atomic_compare_exchange_strong(counter_of(claim, sender), &expected, claim->origin + to);
}

bool claim_read(const struct claim *claim, int sender, int64_t from, int64_t to, void *into)
{
    return linux_read_process(segment_pid_of(sender), claim->address + from, into, to - from);
}
