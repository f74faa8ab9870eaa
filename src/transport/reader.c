/* The set of queues that this rank reads, and sleeping until one of them has work. */
#include "transport/reader.h"
#include "bootstrap/placement.h"
#include "transport/doorbell.h"
#include "transport/fabric.h"
#include "transport/inflow.h"
#include "transport/remote.h"
#include "transport/switchboard.h"

struct readers readers;

void readers_start(void)
{
    readers.mailbox = &segment.mailboxes[segment.rank];
    readers.first = readers.each;
    readers.each[readers.count++].queue = &readers.mailbox->inbox;
}

struct reader *readers_add_ring(const struct frame *frame, const struct channel *back)
{
    struct reader *reader = &readers.each[readers.count++];
    reader->queue = &segment_home(segment.rank)->rings[frame->body[0]];
    reader->back = back;
    return reader;
}

void readers_wake_credit_waiters(void)
{
    readers.mailbox->credit_wanted = false;
    for (int word = 0; word * 64 < segment.size; word++) {
        uint64_t waiters = atomic_exchange(&readers.mailbox->credit_waiters[word], 0);
        for (; waiters; waiters &= waiters - 1)
            mailbox_wake(&segment.mailboxes[word * 64 + __builtin_ctzll(waiters)]);
    }
}

void readers_set_congested(bool congested)
{
    /* Relaxed, here and wherever it is read: either protocol is right at any time. */
    atomic_store_explicit(&readers.mailbox->congested, congested, memory_order_relaxed);
    if (!congested) {
        remotes_announce_relief();
        inflows_announce_relief();
    }
}

unsigned readers_traffic_from(int rank)
{
    int local_rank = placement_local_rank_of(rank);
    if (local_rank >= 0)
        return readers.traffic[local_rank];
    const struct remote *remote = remote_if_known(rank);
    return remote ? remote->traffic : 0;
}

void readers_announce_sleep(void)
{
    atomic_store(&readers.mailbox->asleep, 1);
    /* The announcement comes before the last look. */
    atomic_thread_fence(memory_order_seq_cst);
}

void readers_sleep(int64_t nanoseconds)
{
    if (fabric_is_open)
        fabric_sleep(nanoseconds);
    else if (switchboard_is_open)
        doorbell_await(-1, nanoseconds);
    else
        linux_futex_wait(&readers.mailbox->asleep, 1, nanoseconds);
}

void readers_end_sleep(void)
{
    /* Relaxed: a peer that sees this late only wakes a rank that is awake. */
    atomic_store_explicit(&readers.mailbox->asleep, 0, memory_order_relaxed);
}
