/* Choosing a peer's transport, and what is done to all transports at once. */
#include "transport/transport.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "transport/shm/segment.h"
#include "transport/shm/sleep.h"
#include <stdlib.h>

#define FOR_EACH_TRANSPORT(each) \
    for (const struct transport *const *each = transports; *each; each++)

const struct transport_traits *host_traits, *network_traits, *between_jobs_traits;
char *(*transport_place_payload)(const struct arrival *without_payload);
bool network_wants_polling, network_joins_gpus;
atomic_uint transports_polled;

static const struct transport *transport_for(int peer)
{
    const struct transport *const *each = transports;
    while (!(*each)->reaches(peer))
        each++;
    return *each;
}

/* NULL in a job on one host. */
static const struct transport *transport_between_hosts(void)
{
    return placement_host_count() == 1
               ? NULL
               : transport_for(placement_first_rank_of(placement_host_of(job.rank) == 0));
}

void transports_start(bool is_for_session)
{
    host_traits = transport_for(job.rank)->traits;
    between_jobs_traits = transport_for(job.size)->traits;
    transport_for(job.rank)->start(is_for_session);
    const struct transport *network = transport_between_hosts();
    network_traits = network ? network->traits : between_jobs_traits;
    if (network && network->start)
        network->start(is_for_session);
}

void transports_finish(void)
{
    FOR_EACH_TRANSPORT(each)
        if ((*each)->finish)
            (*each)->finish();
}

bool transports_resume(void)
{
    const struct transport *network = transport_between_hosts();
    return !network || !network->resume || network->resume();
}

const struct rdma_operations *transport_rdma(void)
{
    const struct transport *network = transport_between_hosts();
    return network && network->rdma && network->rdma->is_available() ? network->rdma : NULL;
}

void channel_init(struct channel *channel, int peer)
{
    const struct transport *transport = transport_for(peer);
    *channel = (struct channel){.peer = peer, .transport = transport, .traits = transport->traits};
    channel->is_congested = &channel->was_said_congested;
    transport->connect(channel);
}

void transport_set_polled(const struct transport *transport, bool is_polled)
{
    unsigned bit = 0, before = transports_to_poll();
    FOR_EACH_TRANSPORT(each)
        bit |= (unsigned)(*each == transport) << (each - transports);
    unsigned after = is_polled ? before | bit : before & ~bit;
    if (after == before)
        return;
    transport_wake(); /* another thread may be asleep, and watching too little */
    transports_polled = after;
    sleep_use_doorbell(after);
}

void transport_sleep(int64_t nanoseconds)
{
    struct pollfd watched[1 + TRANSPORT_LIMIT * DESCRIPTORS_PER_TRANSPORT];
    int count = 0;
    FOR_EACH_POLLED(index)
        if (transports[index]->prepare_sleep)
            count += transports[index]->prepare_sleep(watched + count, &nanoseconds);
    if (nanoseconds)
        sleep_await(watched, count, nanoseconds);
}

void transport_set_congested(bool is_congested)
{
    atomic_store_explicit(&segment.own_mailbox->is_congested, is_congested, memory_order_relaxed);
}

unsigned transport_traffic_from(int rank)
{
    const struct transport *transport = transport_for(rank);
    return transport->traffic_from ? transport->traffic_from(rank) : 0;
}

void transport_reject(int peer)
{
    transport_for(peer)->reject(peer);
    abort();
}

void transport_announce_sleep(void)
{
    atomic_store(&segment.own_mailbox->asleep, 1);
    /* The announcement comes before the last look. */
    atomic_thread_fence(memory_order_seq_cst);
}

void transport_end_sleep(void)
{
    /* Relaxed: a peer that sees this late only wakes a rank that is awake. */
    atomic_store_explicit(&segment.own_mailbox->asleep, 0, memory_order_relaxed);
}

bool transport_sleep_is_announced(void)
{
    /* Relaxed: only this rank sets the flag, and whoever clears it has ended the sleep. */
    return atomic_load_explicit(&segment.own_mailbox->asleep, memory_order_relaxed);
}

void transport_wake(void)
{
    mailbox_wake(segment.own_mailbox);
}
