/* The ranks of this host. */
#include "ranks/ranks.h"

#include "common/events.h"
#include "common/process.h"
#include "hardware/gpu_plan.h"
#include "pmi/server.h"
#include "profile/collector.h"
#include "ranks/debugger.h"
#include "ranks/grace.h"
#include "ranks/launch.h"
#include "streams/capture.h"
#include "streams/input.h"
#include "streams/python_output.h"
#include "tree/link.h"
#include "tree/tree.h"
#include "where/query.h"
#include "where/stack_reader.h"
#include "where/status_pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANY_CHILD = -1, DETACH_POLL_MS = 20 };

static struct {
    const struct options *options;
    const struct layout *layout;
    const int *ranks;
    int count, started;
    pid_t *pids; /* 0 unless running */
    struct cpus *plan, allowed;
    struct gpu_wish *gpus; /* NULL if none are assigned */
    pid_t ended_child;     /* the first since children were last reaped, or 0 */
    bool has_children, is_killed;
    struct watch signals;
    struct timer detach_timer;
    void (*on_signal)(const struct signalfd_siginfo *info);
} here;

static void read_signals(struct watch *watch)
{
    struct signalfd_siginfo info;
    while (read(watch->fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo != SIGCHLD)
            here.on_signal(&info);
        else if (!here.ended_child)
            here.ended_child = (pid_t)info.ssi_pid;
    }
}

static void report_failure(int local_rank, int status, const char *what)
{
    capture_drain(local_rank);
    tree_report(message_with_text(REPORT_FAILED, here.ranks[local_rank], status, what));
}

static int program_of(int rank)
{
    int index = 0;
    while (rank >= here.options->programs[index].ranks)
        rank -= here.options->programs[index++].ranks;
    return index;
}

static const struct cpus *cpus_of(int local_rank)
{
    return here.plan ? &here.plan[local_rank] : &here.allowed;
}

static void assign_gpus(const struct options *options)
{
    here.gpus = allocated(calloc(here.count, sizeof *here.gpus));
    for (int i = 0; i < here.count; i++) {
        const struct program *program = &options->programs[program_of(here.ranks[i])];
        here.gpus[i].cpus = cpus_of(i);
        here.gpus[i].visible = options_variable(options, program, "CUDA_VISIBLE_DEVICES");
    }
    gpu_plan(here.gpus, here.count, options->gpus_per_rank, options->report_bindings);
}

/* Writes the binding as the first line of the rank's standard error. */
static void report_binding(int local_rank, int fd)
{
    char *cpus = binding_describe(cpus_of(local_rank));
    dprintf(fd, "mpiexec: rank %d on %s, local rank %d: cores %s%s%s%s\n", here.ranks[local_rank],
            here.layout->hosts->name, local_rank, cpus, here.plan ? "" : " (not bound)",
            here.gpus ? ", " : "", here.gpus ? here.gpus[local_rank].description : "");
    free(cpus);
}

void ranks_init(const struct options *options, const struct layout *layout,
                const struct guard *guard, void (*on_signal)(const struct signalfd_siginfo *info))
{
    here.options = options;
    here.layout = layout;
    here.ranks = layout->hosts->ranks;
    here.count = layout->hosts->rank_count;
    here.pids = allocated(calloc(here.count + 1, sizeof *here.pids));
    here.has_children = true;
    here.on_signal = on_signal;
    launch_init(options, here.count, &guard->original_mask);
    capture_init(here.count);
    pmi_init(options, here.count, report_failure);
    status_pages_init(options->ranks, here.count, options->profile);
    collector_init(layout->hosts);
    query_init(layout->hosts, here.pids);

    here.signals = (struct watch){signalfd(-1, &guard->signals, SFD_CLOEXEC), read_signals};
    if (here.signals.fd < 0)
        die(EXIT_FAILURE, "signalfd: %m");
    events_add(&here.signals);

    if (sched_getaffinity(0, sizeof here.allowed, here.allowed.set) != 0)
        die(EXIT_FAILURE, "sched_getaffinity: %m");
    here.plan =
        here.count ? binding_plan(&options->binding, &here.allowed, here.ranks, here.count) : NULL;
    if (here.count && options->gpus_per_rank)
        assign_gpus(options);
}

static pid_t start_rank(int local_rank, struct launch_failure *failure)
{
    int rank = here.ranks[local_rank], program = program_of(rank);
    struct launch_request request = {.program = &here.options->programs[program],
                                     .rank = rank,
                                     .local_rank = local_rank,
                                     .input_fd = STDIN_FILENO,
                                     .pmi_fd = pmi_open(local_rank, rank, program),
                                     .cpus = here.plan ? &here.plan[local_rank] : NULL};
    if (request.pmi_fd < 0 ||
        !capture_open(local_rank, rank, python_needs_terminal(here.options, request.program),
                      &request.output_fd, &request.error_fd)) {
        failure->status = EXIT_FAILURE;
        failure->reason =
            text_format("cannot start: %m; check the limit on open files (ulimit -n)");
        return -1;
    }
    if (rank == 0 && !tree_is_root())
        request.input_fd = input_start_receiving();
    request.gpu_variable = here.gpus ? here.gpus[local_rank].variable : NULL;
    if (here.options->report_bindings)
        report_binding(local_rank, request.error_fd);
    pid_t pid = launch_rank(&request, failure);
    if (request.input_fd != STDIN_FILENO)
        close(request.input_fd);
    close(request.pmi_fd);
    close(request.output_fd);
    if (request.error_fd != request.output_fd)
        close(request.error_fd);
    return pid;
}

bool ranks_start_next(void)
{
    if (here.started == here.count) {
        debugger_report_ranks(here.layout->hosts, here.pids);
        return false;
    }
    int local_rank = here.started++;
    struct launch_failure failure;
    pid_t pid = start_rank(local_rank, &failure);
    if (pid > 0) {
        here.pids[local_rank] = pid;
        read_signals(&here.signals); /* a large job takes long enough to be interrupted */
    } else {
        report_failure(local_rank, failure.status, failure.reason);
        free(failure.reason);
    }
    return pid > 0;
}

static void report_end(int local_rank, int wait_status)
{
    read_signals(&here.signals); /* a rank that Ctrl-C killed is not to blame */
    collector_note_end(local_rank);
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGTERM) /* it came here first */
        query_take_last_look();
    /* A signal ends a wrapper script at once, while the program behind it is still saving. */
    bool is_program_left =
        WIFSIGNALED(wait_status) && (grace_has_begun() || WTERMSIG(wait_status) == SIGTERM);
    char state[2] = {(char)(is_program_left ? pmi_state_of(local_rank) : pmi_close(local_rank))};
    capture_drain(local_rank);
    tree_report((struct message){.type = REPORT_ENDED,
                                 .rank = here.ranks[local_rank],
                                 .value = wait_status,
                                 .length = 1,
                                 .text = state});
}

/* Returns what waitpid does. */
static pid_t reap(pid_t wanted)
{
    int status;
    pid_t pid = waitpid(wanted, &status, WNOHANG);
    for (int local_rank = 0; pid > 0 && local_rank < here.count; local_rank++) {
        if (here.pids[local_rank] == pid) {
            here.pids[local_rank] = 0;
            report_end(local_rank, status);
            break;
        }
    }
    return pid;
}

static void reap_children(void)
{
    /* waitpid finds children in the order of their start, but the first to die is the one to blame.
     */
    pid_t pid = here.ended_child;
    here.ended_child = 0;
    reap(pid);
    while (reap(ANY_CHILD) > 0)
        ;
    here.has_children = guard_has_children();
}

void ranks_serve(int64_t deadline)
{
    static bool has_looked; /* if no child was ever started, no SIGCHLD will say so */
    if (!has_looked && !here.ended_child)
        here.ended_child = guard_has_children() ? 0 : ANY_CHILD;
    has_looked = true;

    int64_t tick = link_tick();
    if (!here.ended_child && !ranks_are_gone())
        events_serve(tick < deadline ? tick : deadline);
    if (here.ended_child)
        reap_children();
}

bool ranks_are_gone(void)
{
    return (!here.has_children || here.is_killed) && tree_is_done();
}

static void signal_rank(int local_rank, int signal)
{
    if (here.pids[local_rank])
        kill(here.pids[local_rank], signal);
}

static void signal_ranks(int signal)
{
    for (int local_rank = 0; local_rank < here.count; local_rank++)
        signal_rank(local_rank, signal);
}

static void kill_all(void)
{
    tree_shorten_timeout();
    signal_ranks(SIGKILL);
    guard_kill_descendants();
    memset(here.pids, 0, here.count * sizeof *here.pids);
    here.is_killed = true; /* but for logins, which end with their links */
}

/* As setsid, daemon(3) or nohup leave a process, once its output goes elsewhere. Under a nohup of
 * the whole job, every process ignores SIGHUP. */
static bool has_detached(pid_t pid)
{
    bool is_nohup = process_ignores(pid, SIGHUP) && !process_ignores(getpid(), SIGHUP);
    return (getsid(pid) != getsid(0) || is_nohup) && !capture_reads_from(pid);
}

/* No signal tells of a process that detaches itself after its rank has ended. */
static void look_for_children(void)
{
    here.has_children = guard_has_children();
}

static void spare_detached(void)
{
    guard_spare(has_detached);
    timer_init(&here.detach_timer, look_for_children);
    timer_set(&here.detach_timer, DETACH_POLL_MS);
    look_for_children();
}

void ranks_obey(const struct message *order)
{
    switch (order->type) {
    case ORDER_LET_GO:
        pmi_let_go(here.started);
        break;
    case ORDER_INPUT:
        input_receive(order);
        break;
    case ORDER_VALUE:
        pmi_give_value(layout_local_rank(here.layout, order->rank),
                       order->value ? order->text + strlen(order->text) + 1 : NULL);
        break;
    case ORDER_FOUND:
        pmi_give_found(layout_local_rank(here.layout, order->rank), order->value,
                       order->text + strlen(order->text) + 1);
        break;
    case ORDER_RELEASE:
        pmi_release_barrier();
        break;
    case ORDER_REGISTRY:
        pmi_give_news(layout_local_rank(here.layout, order->rank), order->value);
        break;
    case ORDER_REGISTRY_FULL:
        pmi_release_round(order->rank, order->value);
        break;
    case ORDER_CLAIM_REPLY:
        pmi_give_claim_reply(layout_local_rank(here.layout, order->rank), order->value);
        break;
    case ORDER_SIGNAL_RANKS:
        signal_ranks(order->value);
        break;
    case ORDER_SIGNAL_ALL:
        if (order->value != SIGSTOP && order->value != SIGCONT)
            tree_cancel_logins();
        guard_signal_descendants(order->value);
        break;
    case ORDER_INTERRUPT:
        tree_cancel_logins();
        grace_begin(order->value, false);
        break;
    case ORDER_SPARE:
        spare_detached();
        break;
    case ORDER_KILL:
        kill_all();
        break;
    case ORDER_KILL_RANK:
        signal_rank(layout_local_rank(here.layout, order->rank), SIGKILL);
        break;
    case ORDER_DEATHS:
        pmi_give_deaths(order->text, order->length);
        break;
    case ORDER_ASK_STACKS:
        stack_reader_begin(order->value, here.layout->hosts, here.pids);
        break;
    case ORDER_ASK:
        query_begin(order->value);
        break;
    default:
        die(EXIT_FAILURE, "unknown order %d", order->type);
    }
}

void ranks_drain_output(void)
{
    for (int local_rank = 0; local_rank < here.count; local_rank++)
        capture_drain(local_rank);
}
