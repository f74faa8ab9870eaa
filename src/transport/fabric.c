/* Tying the parts of the transport between hosts together. */
#include "transport/fabric.h"
#include "base/error.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "transport/arbiter.h"
#include "transport/arrival.h"
#include "transport/bulk.h"
#include "transport/courier.h"
#include "transport/directory.h"
#include "transport/doorbell.h"
#include "transport/reader.h"
#include "transport/remote.h"
#include "transport/route.h"
#include "transport/stranger.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* A provider's descriptor does not show its timers, nor always that it has room again. */
    BLIND_SLEEP = 1 * MILLISECOND,
    /* A poll may be a system call, which slows the messages within a host. So a rank that has
     * long had nothing to do with other hosts polls only so often. */
    QUIET_TIME = 20 * MILLISECOND,
    QUIET_POLL_PERIOD = 50 * MICROSECOND,
    REFUSALS_PER_YIELD = 16,
    /* A lost peer has most likely died, which the launcher or the peer itself explains better. */
    FAILURE_GRACE_SECONDS = 5,
    /* For probing routes, and for libfabric, which does not say when it runs out. */
    DESCRIPTORS_TO_START = 48
};

bool fabric_is_open;
struct provider_traits fabric_traits;

/* Under the courier's lock: */
static bool was_polled;   /* by the rank, since the courier last came */
static bool has_news;     /* the courier has finished transfers since the rank last polled */
static bool is_finishing; /* the rank has left MPI_Finalize's last barrier */
static struct trouble {
    int rank, silent_seconds;
    const char *cause;
} trouble;

/* After its last use the provider stays open until the process exits, if a session could need it.
 */
static pid_t keeper; /* the process that keeps it so, or 0 */
static bool is_resting;

static const struct interface *share_route(void)
{
    static struct interface route;
    struct segment_header *header = segment.header;
    if (segment.rank == 0) {
        if (route_find(&route))
            interface_format(&route, header->route);
        header->route_is_settled = true;
        linux_futex_wake(&header->route_is_settled);
    }
    while (!header->route_is_settled)
        linux_futex_wait(&header->route_is_settled, false, SECOND);
    return interface_parse(&route, header->route) ? &route : NULL;
}

static bool is_busy(void)
{
    return remotes_are_busy() || bulks_under_way;
}

static bool advance(void)
{
    remotes_flush();
    bulks_retry();
    arrivals_repost();
    return provider.poll();
}

static void run_errand(void)
{
    bool has_finished_any = !was_polled && advance();
    if (has_finished_any) {
        has_news = true;
        mailbox_wake(readers.mailbox);
    } else if (was_polled) {
        remotes_flush();
    }
    was_polled = false;
    if (is_busy() || is_finishing)
        courier_call(has_finished_any ? COURIER_HURRIED : COURIER_WATCHFUL);
}

static void open_arbiter(const struct interface *route)
{
    struct interface list[INTERFACE_LIMIT] = {0};
    if (!route)
        interface_list(list);
    arbiter_open(route ? *route : list[0]);
}

static void open_provider(const struct interface *route)
{
    segment.header->job_id = (packet_secret.words[0] ^ packet_secret.words[1]) | 1;
    fabric_traits = provider.open(route);
    directory_add_self();
    doorbell_open(readers.mailbox);
    remotes_start();
    arrivals_start();
    if (job.rank == 0 && settings.verbose)
        fprintf(stderr, "tutti: %d hosts, joined by libfabric's provider '%s' on %s\n",
                placement_host_count(), fabric_traits.name, fabric_traits.domain);
}

static void open_together(bool needs_route)
{
    if (job.rank == 0)
        directory_make_secret();
    if (segment.rank == 0)
        route_offer(needs_route);
    bootstrap_barrier();
    directory_learn_secret();
    const struct interface *route = share_route();
    open_provider(route);
    if (job.rank == 0)
        open_arbiter(route);
    bootstrap_barrier();
    arbiter_join();
}

/* There is no arbiter, since rank 0 may never come. mpiexec still chooses who reports a failure. */
static void open_alone(bool needs_route)
{
    static struct interface route;
    directory_learn_secret();
    if (needs_route)
        route_guess(&route);
    open_provider(needs_route ? &route : NULL);
}

static void stop_keeping(void)
{
    if (is_resting && keeper == getpid())
        provider.close(packets_unregister);
    is_resting = false;
    keeper = 0;
}

void fabric_start(void)
{
    if (placement_host_count() == 1)
        return;
    linux_allow_descriptors(DESCRIPTORS_TO_START + job.size); /* a socket for each peer */
    if (!process_has_spare_descriptors(DESCRIPTORS_TO_START))
        fabric_die("a job on several hosts needs room for %d more open files; raise ulimit -n",
                   DESCRIPTORS_TO_START);
    (bootstrap_is_loose() ? open_alone : open_together)(provider.load());
    if (job.has_roll && !atexit(stop_keeping))
        keeper = getpid();
    courier_start(run_errand);
    fabric_is_open = true;
}

bool fabric_resume(void)
{
    if (!is_resting)
        return false;
    is_resting = is_finishing = false;
    trouble = (struct trouble){0};
    courier_start(run_errand);
    return fabric_is_open = true;
}

/* A peer may still need our last packets. Once all ranks are at the launcher's barrier, none needs
 * anything; until then the courier serves. */
void fabric_finish(void)
{
    if (!fabric_is_open)
        return;
    courier_lock();
    advance();
    is_finishing = true;
    was_polled = false;
    courier_call(COURIER_HURRIED);
    courier_unlock();
    bootstrap_barrier();
    courier_stop();
    arbiter_close();
    fabric_is_open = false;
    is_resting = keeper;
    if (!is_resting)
        provider.close(packets_unregister);
}

void fabric_die(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!arbiter_claim_failure() || !bootstrap_claim_report())
        process_pause((int64_t)FAILURE_GRACE_SECONDS * SECOND);
    error_die("%s", message);
}

void fabric_reject(int rank)
{
    if (peer_is_stranger(rank))
        stranger_reject(rank);
    fabric_die(
        "rank %d on host %s sent a malformed message; all hosts must run the same build of Tutti",
        rank, directory_host_of(rank));
}

void fabric_fail(int rank, const char *cause)
{
    if (!trouble.cause)
        trouble = (struct trouble){.rank = rank, .cause = cause};
}

void fabric_suspect(int rank, int seconds)
{
    if (!trouble.cause)
        trouble = (struct trouble){.rank = rank, .silent_seconds = seconds};
}

static COLD void report(struct trouble found)
{
    if (found.cause) {
        process_flush_streams();
        process_pause((int64_t)FAILURE_GRACE_SECONDS * SECOND);
        fabric_die("host %s lost the connection to rank %d on host %s (%s, on %s: %s)",
                   interface_host_name(), found.rank, directory_host_of(found.rank),
                   fabric_traits.name, fabric_traits.domain, found.cause);
    }
    if (arbiter_claim_warning(1 + placement_host_of(found.rank)))
        fprintf(stderr,
                "tutti: warning: rank %d on %s has tried for %d s to connect to rank %d on %s (%s, "
                "on %s), and keeps trying\n",
                job.rank, interface_host_name(), found.silent_seconds, found.rank,
                directory_host_of(found.rank), fabric_traits.name, fabric_traits.domain);
}

void fabric_poll(void)
{
    static int64_t last_polled, last_active;
    int64_t now = linux_now();
    /* Relaxed: only this rank sets `asleep`, and whoever clears it has ended the sleep. */
    if (now - last_active > QUIET_TIME && now - last_polled < QUIET_POLL_PERIOD && !is_busy() &&
        !atomic_load_explicit(&readers.mailbox->asleep, memory_order_relaxed))
        return;
    last_polled = now;
    courier_lock();
    if (advance() || has_news)
        last_active = now;
    was_polled = true;
    has_news = false;
    struct trouble found = trouble;
    trouble.silent_seconds = 0;
    courier_unlock();
    if (UNLIKELY(found.cause || found.silent_seconds))
        report(found);
}

void fabric_sleep(int64_t nanoseconds)
{
    courier_lock();
    bool may_sleep = !has_news && provider.may_sleep();
    if (is_busy() || fabric_traits.descriptor < 0)
        nanoseconds = min64(nanoseconds, BLIND_SLEEP);
    courier_unlock();
    /* A refusal mostly means that there is work. Beside a busy program a yield costs a time slice.
     */
    static unsigned refusals;
    refusals = may_sleep ? 0 : refusals + 1;
    if (may_sleep)
        doorbell_await(fabric_traits.descriptor, nanoseconds);
    else if (refusals % REFUSALS_PER_YIELD == 0)
        sched_yield();
}
