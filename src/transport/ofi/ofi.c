/* The transport between hosts, over libfabric: starting, polling, sleeping and finishing. */
#include "base/hash.h"
#include "base/process.h"
#include "base/settings.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "host/header.h"
#include "net/route.h"
#include "transport/ofi/adapter_choice.h"
#include "transport/ofi/address_exchange.h"
#include "transport/ofi/bulk.h"
#include "transport/ofi/incoming.h"
#include "transport/ofi/outgoing.h"
#include "transport/ofi/peer_error.h"
#include "transport/ofi/provider_thread.h"
#include "transport/ofi/rdma.h"
#include "transport/ofi/zero_copy.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* A provider's descriptors do not show its timers, nor always that it has room again. */
    BLIND_SLEEP = 1 * MILLISECOND,
    /* Over sockets a poll is a system call, which slows the messages within a host. So a rank that
     * has long had nothing to do with other hosts polls only so often. */
    QUIET_TIME = 20 * MILLISECOND,
    QUIET_POLL_PERIOD = 50 * MICROSECOND,
    REFUSALS_PER_YIELD = 16,
    /* For probing routes, and for libfabric, which does not say when it runs out. */
    DESCRIPTORS_TO_START = 48
};

extern const struct transport ofi_transport;

struct provider_traits provider_traits;

static bool is_open;
static int providers_own_threads;

/* Under the provider's lock: */
static bool was_polled; /* by the rank, since the provider thread last came */
static bool has_news;   /* the provider thread has finished transfers since the rank last polled */
static bool is_finishing; /* the rank has left MPI_Finalize's last barrier */

/* After its last use the provider stays open until the process exits, if a session could need it.
 */
static pid_t keeper; /* the process that keeps it so, or 0 */
static bool is_resting;

static const struct interface *share_route(void)
{
    struct host_header *header = this_host.header;
    if (this_host.rank == 0) {
        if (route_find(&route_chosen))
            interface_format(&route_chosen, header->route);
        header->usable_adapters = adapter_choice_find_usable();
        header->route_is_settled = true;
        linux_futex_wake(&header->route_is_settled);
    }
    while (!header->route_is_settled)
        linux_futex_wait(&header->route_is_settled, false, SECOND);
    return interface_parse(&route_chosen, header->route) ? &route_chosen : NULL;
}

static bool is_busy(void)
{
    return outgoing_is_busy() || bulks_under_way || zero_copies_under_way || rdma_under_way;
}

static bool advance(void)
{
    outgoing_flush();
    incoming_repost();
    return provider.poll();
}

static void make_progress(void)
{
    bool has_finished_any = !was_polled && advance();
    if (!was_polled)
        incoming_clear_sockets();
    if (has_finished_any) {
        has_news = true;
        transport_wake();
    } else if (was_polled) {
        outgoing_flush();
    }
    was_polled = false;
    if (is_busy() || is_finishing)
        provider_thread_call(has_finished_any ? PACE_HURRIED : PACE_WATCHFUL);
}

static void open_election(const struct interface *route)
{
    struct interface list[INTERFACE_LIMIT] = {0};
    if (!route)
        interface_list(list);
    election_open(route ? *route : list[0], job_secret);
}

static void open_provider(const struct interface *route)
{
    job.id = (job_secret.words[0] ^ job_secret.words[1]) | 1;
    provider_traits = provider.open(route);
    network_wants_polling = provider_traits.is_hardware;
    address_exchange_publish();
    outgoing_start();
    incoming_start();
    if (job.rank == 0 && settings.verbose)
        fprintf(stderr, "tutti: %d hosts, joined by libfabric's provider '%s' on %s\n",
                placement_host_count(), provider_traits.name, provider_traits.domain);
    if (getenv("TUTTI_REPORT_BINDINGS"))
        fprintf(stderr, "tutti: rank %d on %s: %s, adapter %s%s%s\n", job.rank,
                interface_host_name(), provider_traits.name, provider_traits.domain,
                provider_traits.rail ? ", rail " : "",
                provider_traits.rail ? provider_traits.rail : "");
}

static void warn_of_fall(void)
{
    if (provider_traits.fall && election_claim_warning(hash_text(HASH_START, __func__)))
        fprintf(stderr,
                "tutti: warning: %s uses libfabric's provider '%s', since a much faster one did "
                "not open (%s); 'ulimit -l' may be too low, and FI_LOG_LEVEL=warn says more\n",
                interface_host_name(), provider_traits.name, provider_traits.fall);
}

static void open_together(bool needs_route)
{
    if (job.rank == 0)
        address_exchange_make_secret();
    if (this_host.rank == 0)
        route_offer(needs_route, host_adapters.list, host_adapters.count);
    bootstrap_barrier();
    address_exchange_learn_secret();
    const struct interface *route = share_route();
    adapter_choice_deal(this_host.header->usable_adapters);
    open_provider(route);
    if (job.rank == 0)
        open_election(route);
    bootstrap_barrier();
    election_join(job_secret);
}

/* Rank 0 may never come, and so judges nothing. mpiexec still chooses who reports a failure. */
static void open_alone(bool needs_route)
{
    address_exchange_learn_secret();
    if (needs_route)
        route_guess(&route_chosen);
    adapter_choice_deal(adapter_choice_find_usable());
    open_provider(needs_route ? &route_chosen : NULL);
}

static int count_foreign_threads(void)
{
    return linux_thread_count() - linux_own_threads;
}

static void remove_regions(void)
{
    packets_unregister();
    rdma_unregister();
}

static void close_provider(void)
{
    linux_own_threads -= providers_own_threads;
    providers_own_threads = 0;
    provider.close(remove_regions);
}

static void stop_keeping(void)
{
    if (is_resting && keeper == getpid())
        close_provider();
    is_resting = false;
    keeper = 0;
}

static void set_open(bool opens)
{
    is_open = opens;
    transport_set_polled(&ofi_transport, opens);
    if (opens)
        provider_thread_start(make_progress);
}

static void start(bool is_for_session)
{
    (void)is_for_session;
    linux_allow_descriptors(DESCRIPTORS_TO_START + job.size); /* a socket for each peer */
    if (!process_has_spare_descriptors(DESCRIPTORS_TO_START))
        election_die("a job on several hosts needs room for %d more open files; raise ulimit -n",
                     DESCRIPTORS_TO_START);
    bool is_only_thread = count_foreign_threads() == 1;
    bool needs_route = provider.load();
    adapter_choice_start();
    (bootstrap_starts_without_barriers() ? open_alone : open_together)(needs_route);
    warn_of_fall();
    /* The deadlock proof gives way to any thread that may be the program's. If that had no other
     * thread, the new ones are the provider's. */
    providers_own_threads = is_only_thread ? count_foreign_threads() - 1 : 0;
    linux_own_threads += providers_own_threads;
    if (providers_own_threads)
        linux_adopt_other_threads();
    if (job.has_registry && !atexit(stop_keeping))
        keeper = getpid();
    set_open(true);
}

static bool resume(void)
{
    if (!is_resting)
        return false;
    is_resting = is_finishing = false;
    peer_error_excuse(ANY_PEER);
    set_open(true);
    return true;
}

/* A peer may still need our last packets. Once all ranks are at the launcher's barrier, none needs
 * anything; until then the provider thread serves. */
static void finish(void)
{
    if (!is_open)
        return;
    provider_lock();
    advance();
    is_finishing = true;
    was_polled = false;
    provider_thread_call(PACE_HURRIED);
    provider_unlock();
    bootstrap_barrier();
    provider_thread_stop();
    election_close();
    set_open(false);
    is_resting = keeper;
    if (!is_resting)
        close_provider();
}

/* Sends what is due, and collects what has finished. */
static void poll_provider(void)
{
    static int64_t last_polled, last_active;
    int64_t now = linux_now();
    if (now - last_active > QUIET_TIME && now - last_polled < QUIET_POLL_PERIOD && !is_busy() &&
        !transport_sleep_is_announced() && !provider_traits.is_hardware)
        return;
    last_polled = now;
    provider_lock();
    if (advance() || has_news)
        last_active = now;
    was_polled = true;
    has_news = false;
    struct peer_error found = peer_error_take();
    provider_unlock();
    if (UNLIKELY(found.cause || found.silent_seconds))
        peer_error_report(found);
}

static bool poll_and_deliver(void)
{
    poll_provider();
    bool has_moved = bulks_deliver();
    has_moved |= zero_copies_deliver();
    return rdma_deliver() || has_moved;
}

static int prepare_sleep(struct pollfd *watched, int64_t *nanoseconds)
{
    provider_lock();
    bool may_sleep = !has_news && provider.may_sleep();
    if (is_busy() || !provider_traits.has_descriptors)
        *nanoseconds = min64(*nanoseconds, BLIND_SLEEP);
    int count = provider.get_descriptors(watched);
    provider_unlock();
    /* A refusal mostly means that there is work. Beside a busy program a yield costs a time slice,
     * so only a long run of refusals gets one. */
    static unsigned refusals;
    refusals = may_sleep ? 0 : refusals + 1;
    if (!may_sleep)
        *nanoseconds = 0;
    if (!may_sleep && refusals % REFUSALS_PER_YIELD == 0)
        sched_yield();
    return count;
}

static bool reaches(int peer)
{
    return peer < job.size;
}

static void connect_channel(struct channel *channel)
{
    channel->state = remote_peer_of(channel->peer);
}

static void lose(struct channel *channel)
{
    struct remote_peer *remote = channel->state;
    provider_lock();
    outgoing_give_up(remote);
    peer_error_excuse(remote->rank);
    if (remote->has_written)
        incoming_replace_packet();
    provider_unlock();
}

static bool has_room(struct channel *channel, enum room room)
{
    /* A rank that only sends has not heard yet which of its packets have gone. */
    if (room == ROOM_FOR_ONE && UNLIKELY(!outgoing_has_room(channel->state, room)))
        poll_provider();
    return outgoing_has_room(channel->state, room);
}

static void *reserve(struct channel *channel)
{
    return outgoing_has_allocated() || has_room(channel, ROOM_FOR_ONE) ? record_draft_body() : NULL;
}

const struct transport ofi_transport = {
    .traits = &provider_traits.transport,
    .reaches = reaches,
    .connect = connect_channel,
    .has_room = has_room,
    .allocate = outgoing_allocate,
    .reserve = reserve,
    .publish = outgoing_publish,
    .publish_zero_copy = zero_copy_publish,
    .start = start,
    .finish = finish,
    .resume = resume,
    .traffic_from = remote_peer_traffic,
    .lose = lose,
    .poll = poll_and_deliver,
    .receive = incoming_receive,
    .prepare_sleep = prepare_sleep,
    .reject = peer_error_reject,
    .bulk = &bulk_operations,
    .rdma = &rdma_operations,
};
