/* The agent. It decides nothing: it reports up and obeys. If it loses its parent it exits at once,
 * and its guard kills whatever it had started. */
#include "agent.h"

#include "description.h"
#include "pmi/exchange.h"
#include "profile/collector.h"
#include "ranks/grace.h"
#include "ranks/ranks.h"
#include "tree/link.h"
#include "tree/tree.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Past this the agent stops reading, and ranks wait as they would for a slow reader. */
enum { MAX_BACKLOG_BYTES = 1 << 20 };

static const struct guard *own_guard;
static struct options options;
static struct layout layout;
static struct link parent;

static void on_report(const struct message *report)
{
    if (!exchange_serve(report))
        link_send(&parent, report);
}

static void on_signal(const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    if (signal == GUARD_SECOND_SIGNAL) /* only the user's signals to mpiexec count */
        return;
    if (guard_signal_ends_job(signal)) {
        tree_report((struct message){.type = REPORT_SIGNAL, .value = signal});
    } else if ((pid_t)info->ssi_pid == own_guard->pid) {
        ranks_obey(&(struct message){.type = ORDER_SIGNAL_RANKS, .value = signal});
    }
}

static void start(const struct message *description)
{
    description_read(description, &options, &layout);
    tree_init(&layout, options.outlives_ranks, on_report, ranks_obey);
    exchange_init(layout.hosts->rank_count, options.outlives_ranks);
    ranks_init(&options, &layout, own_guard, on_signal);
    tree_start_agents(description_write);
    while (ranks_start_next())
        ;
}

static void on_order(struct link *link, const struct message *order)
{
    (void)link;
    if (!layout.hosts) {
        start(order);
        return;
    }
    if (order->type == ORDER_INTERRUPT) /* mpiexec keeps the time */
        guard_extend_grace(own_guard, INT_MAX);
    exchange_observe_order(order);
    tree_order(*order);
}

static void on_loss(struct link *link, enum link_loss why)
{
    (void)link;
    die(EXIT_FAILURE, "its agent %s",
        why == LINK_SILENT ? "heard nothing from mpiexec for too long"
                           : "lost the link to mpiexec");
}

int agent_run(const struct guard *guard)
{
    own_guard = guard;
    events_init();
    parent = (struct link){.input.fd = STDIN_FILENO,
                           .output.fd = STDOUT_FILENO,
                           .received = on_order,
                           .lost = on_loss};
    link_open(&parent, true);
    while (!layout.hosts)
        events_serve(link_tick());
    while (!ranks_are_gone()) {
        ranks_serve(NEVER);
        link_drain(&parent, MAX_BACKLOG_BYTES);
    }
    grace_end();
    ranks_drain_output();
    collector_report();
    link_send(&parent, &(struct message){.type = REPORT_DONE});
    guard_kill_descendants();
    link_await_close(&parent);
    return EXIT_SUCCESS;
}
