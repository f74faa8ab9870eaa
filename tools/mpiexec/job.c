/* Runs a job from the root of the tree: judges how each rank ends, and stops the rest after a
 * failure. */
#include "job.h"

#include "base/linux.h"
#include "common/events.h"
#include "common/own_settings.h"
#include "description.h"
#include "pmi/exchange.h"
#include "pmi/kvs.h"
#include "pmi/registry.h"
#include "pmi/server.h"
#include "profile/collector.h"
#include "profile/profile.h"
#include "ranks/debugger.h"
#include "ranks/grace.h"
#include "ranks/launch.h"
#include "ranks/ranks.h"
#include "streams/capture.h"
#include "streams/input.h"
#include "streams/output.h"
#include "survival.h"
#include "tree/tree.h"
#include "where/stacks.h"
#include "where/where.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* When all ranks give up together, the one that prints why is often not the first to exit. */
    FAILURE_OUTPUT_MS = 50,
    /* For what the ranks left running, such as a gzip that takes their output. */
    LEFTOVER_WAIT_MS = 2000,
    TERMINATE_GRACE_MS = 400,
    EXIT_TIMED_OUT = 124, /* as from timeout(1) */
};

/* A job only moves down this list, and ends early once it has no processes. */
enum phase {
    RUNNING,  /* the deadline is the user's time limit */
    ENDING,   /* SIGTERM follows at the deadline */
    SAVING,   /* the ranks have a signal to handle; SIGKILL follows at the deadline */
    STOPPING, /* SIGKILL follows at the deadline */
    KILLED,
};

static struct {
    const struct guard *guard;
    struct layout layout;
    int running;
    enum phase phase;
    int64_t deadline;
    int time_limit; /* in seconds */
    const char *time_limit_name;
    int grace;             /* in seconds */
    int hosts_done_saving; /* that have sent REPORT_GRACE_OVER */
    int64_t short_grace_end;
    int64_t hint_due;      /* when to tell the user at a terminal why the job has not ended */
    char *signalled_agent; /* the message, unless mpiexec gets a signal too */
    bool is_signalled;     /* from outside, and no parent job will say where it was */
    bool has_saving_error; /* a rank has explained why it cannot save */
    bool decided;          /* the first failure has been seen */
    int reporter; /* the rank that explains that failure itself; its end gives the status */
    int status;
    int *statuses;            /* by rank, if they are to be printed */
    bool has_met_open_mpi;    /* the output that follows is pages of its complaints */
    struct message first_end; /* of the first rank to end: no barrier can complete after it */
    enum pmi_state first_end_state;
} job = {.deadline = NEVER, .hint_due = NEVER, .reporter = NOBODY, .first_end.rank = NOBODY};

static void enter_phase(enum phase phase, int64_t duration_ms)
{
    if (phase > job.phase) {
        job.phase = phase;
        job.deadline = phase == KILLED ? NEVER : clock_ms() + duration_ms;
    }
}

static struct message order_for_all(enum message_type type, int signal)
{
    return (struct message){.type = type, .host = EVERY_HOST, .value = signal};
}

/* Frees the message. */
static void say(char *message)
{
    output_say(message);
    free(message);
}

/* Returns whether this is the first failure, which alone is reported and sets the status. */
static bool decide(int status)
{
    if (job.decided)
        return false;
    job.decided = true;
    job.status = status;
    return true;
}

static void blame(const struct message *report, int status, const char *what)
{
    if (report->rank == job.reporter) {
        job.status = status;
        job.reporter = NOBODY;
    } else if (decide(status)) {
        output_flush(report->rank);
        say(text_format("rank %d on %s %s", report->rank, job.layout.hosts[report->host].name,
                        what));
    }
}

/* Ends the job, though not before a rank that is reporting has finished, core dump and all. */
static void fail(const struct message *report, int status, const char *what)
{
    blame(report, status, what);
    if (job.reporter == NOBODY)
        enter_phase(ENDING, FAILURE_OUTPUT_MS);
}

static bool outlives_failure(void)
{
    return survival_has_begun() && job.phase == RUNNING && job.reporter == NOBODY;
}

static void count_ended(int ranks)
{
    job.running -= ranks;
    if (!ranks || job.running > 0)
        return;
    if (survival_status())
        decide(survival_status());
    if (!job.decided)
        tree_order(order_for_all(ORDER_SPARE, 0));
    enter_phase(ENDING, LEFTOVER_WAIT_MS);
}

static void fail_host(const struct message *report)
{
    if (report->value && outlives_failure()) {
        count_ended(survival_note_loss(report));
        return;
    }
    /* A rank that is reporting may have been on that host, or be explaining its absence. */
    if (decide(EXIT_FAILURE) || job.reporter != NOBODY)
        output_say(report->text);
    job.reporter = NOBODY;
    enter_phase(ENDING, FAILURE_OUTPUT_MS);
}

/* Once a rank is gone, the failures of others may only follow from that. */
static bool is_saving_intact(void)
{
    return job.phase == SAVING && job.first_end.rank == NOBODY;
}

static void judge_claim(const struct message *report)
{
    /* A rank that failed after MPI_Finalize stops nobody, so the job may yet fail for good. */
    bool is_granted = job.phase == RUNNING && job.reporter == NOBODY;
    if (is_granted && decide(EXIT_FAILURE))
        job.reporter = report->rank;
    if (is_saving_intact() && !job.has_saving_error)
        is_granted = job.has_saving_error = true;
    tree_order(
        (struct message){ORDER_CLAIM_REPLY, report->host, report->rank, is_granted, 0, NULL});
}

/* Asks the ranks to stop, and gives them time to save their work. */
static void interrupt(int status, int signal, bool from_terminal)
{
    decide(status);
    job.reporter = NOBODY;
    if (job.phase >= SAVING)
        return;
    enter_phase(SAVING, 1000 * (int64_t)job.grace);
    job.short_grace_end = clock_ms() + SHORT_GRACE_MS;
    job.hint_due = from_terminal ? job.short_grace_end : NEVER;
    tree_cancel_logins();
    tree_order_below(order_for_all(ORDER_INTERRUPT, signal));
    if (grace_begin(signal, from_terminal) || job.layout.host_count > 1)
        guard_extend_grace(job.guard, job.grace);
}

static void kill_job(void)
{
    enter_phase(KILLED, 0);
    tree_order(order_for_all(ORDER_KILL, 0));
}

static void on_signal(const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    if (signal == SIGTSTP || signal == SIGCONT) {
        tree_order_below(order_for_all(ORDER_SIGNAL_ALL, signal == SIGTSTP ? SIGSTOP : SIGCONT));
    } else if (signal == GUARD_SECOND_SIGNAL) {
        kill_job();
    } else if (signal == GUARD_NOTICE) {
        tree_order(order_for_all(ORDER_LET_GO, 0));
    } else if (guard_signal_ends_job(signal)) {
        job.is_signalled |= job.status != EXIT_TIMED_OUT && !getenv("TUTTI_PARENT_PORT");
        free(job.signalled_agent);
        job.signalled_agent = NULL;
        interrupt(EXIT_SIGNAL_BASE + signal, signal, info->ssi_code == SI_KERNEL);
    } else if ((pid_t)info->ssi_pid == job.guard->pid) {
        tree_order(order_for_all(ORDER_SIGNAL_RANKS, signal));
    }
}

static void on_agent_signal(const struct message *report)
{
    int signal = report->value;
    if (!job.decided || job.reporter != NOBODY)
        job.signalled_agent =
            text_format("lost host %s: its agent got SIG%s", job.layout.hosts[report->host].name,
                        linux_signal_name(signal));
    interrupt(EXIT_SIGNAL_BASE + signal, signal, false);
}

static char *describe_exit(int status, enum pmi_state state)
{
    if (WIFEXITED(status))
        return text_format("exited with status %d%s", WEXITSTATUS(status),
                           state == PMI_ACTIVE ? " without calling MPI_Finalize" : "");
    int signal = WTERMSIG(status);
    const char *name = linux_signal_name(signal);
    if (!name)
        return text_format("was killed by signal %d", signal);
    return text_format("was killed by SIG%s (%s%s)", name,
                       signal == SIGKILL ? "by a user, or for lack of memory" : strsignal(signal),
                       WCOREDUMP(status) ? ", core dumped" : "");
}

/* A scheduler that signals every process may reach a rank before it reaches mpiexec. */
static void pass_on_termination(const struct message *report, int status, const char *what)
{
    blame(report, status, what);
    if (job.phase == RUNNING && job.reporter == NOBODY)
        interrupt(status, SIGTERM, false);
}

static void judge_exit(const struct message *report)
{
    enum pmi_state state = (enum pmi_state)report->text[0];
    int wait_status = report->value;
    bool is_outlived = outlives_failure() && (state == PMI_ACTIVE || WIFSIGNALED(wait_status));
    if (job.first_end.rank == NOBODY && !is_outlived) {
        job.first_end = *report;
        job.first_end_state = state;
    }
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                        : EXIT_SIGNAL_BASE + WTERMSIG(wait_status);
    if (job.statuses)
        job.statuses[report->rank] = status;
    char *what = describe_exit(wait_status, state);
    survival_note_end(report, status ? status : EXIT_FAILURE, is_outlived ? what : NULL);
    if (is_outlived || (status == 0 && state != PMI_ACTIVE && report->rank != job.reporter)) {
        free(what);
        return;
    }
    if (state == PMI_FINALIZED && report->rank != job.reporter)
        blame(report, status, what); /* no rank depends on it any more */
    else if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGTERM)
        pass_on_termination(report, status, what);
    else
        fail(report, status ? status : EXIT_FAILURE, what);
    free(what);
}

static void judge_output(const struct message *report)
{
    if (memmem(report->text, report->length, OPEN_MPI_COMPLAINT, strlen(OPEN_MPI_COMPLAINT))) {
        job.has_met_open_mpi = true;
        fail(report, EXIT_CANNOT_RUN,
             "runs a program on Open MPI's own library, which would make each rank a job of its "
             "own; tutti doctor PROGRAM says why it does not get Tutti's");
    }
    if (!job.has_met_open_mpi)
        output_take(report);
}

static void on_report(const struct message *report)
{
    switch (report->type) {
    case REPORT_STARTED:
        debugger_take(report, &job.layout, job.guard);
        break;
    case REPORT_OUTPUT:
        judge_output(report);
        break;
    case REPORT_INPUT_TAKEN:
        input_send_more(report->host);
        break;
    case REPORT_CLAIM:
        judge_claim(report);
        break;
    case REPORT_REGISTRY:
        registry_serve(report);
        break;
    case REPORT_ENDED:
        where_take(report);
        registry_note_end(report);
        judge_exit(report);
        count_ended(1);
        break;
    case REPORT_JOINED:
        survival_begin();
        break;
    case REPORT_CONDEMN:
        survival_condemn(report);
        break;
    case REPORT_FAILED:
        if (is_saving_intact()) /* MPI_Abort ends the job even now */
            enter_phase(STOPPING, SHORT_GRACE_MS);
        fail(report, report->value, report->text);
        break;
    case REPORT_SIGNAL:
        on_agent_signal(report);
        break;
    case REPORT_GRACE_OVER:
        job.hosts_done_saving++;
        break;
    case REPORT_HOST_FAILED:
        fail_host(report);
        break;
    case REPORT_STATE:
        where_take(report);
        break;
    case REPORT_STACK:
        stacks_take(report);
        break;
    case REPORT_LAST_STATE:
        where_take_last(report);
        break;
    case REPORT_PROFILE:
        profile_take(report);
        break;
    default:
        exchange_serve(report);
    }
}

static void check_barrier(void)
{
    bool has_come_before;
    const struct message *absentee = registry_find_absentee(&has_come_before);
    if (!absentee && exchange_is_waiting() && job.first_end.rank != NOBODY) {
        absentee = &job.first_end;
        has_come_before = job.first_end_state != PMI_UNUSED;
    }
    if (absentee && job.phase == RUNNING)
        fail(absentee, EXIT_FAILURE,
             has_come_before ? "exited while other ranks wait for it in another MPI_Init"
                             : "exited without calling MPI_Init, while other ranks wait for it");
}

/* The variable is the one that other launchers read. */
static void set_time_limit(const struct options *options)
{
    job.time_limit_name = options->timeout < 0 ? "MPIEXEC_TIMEOUT" : "--timeout";
    job.time_limit = options->timeout < 0 ? setting_number(job.time_limit_name) : options->timeout;
    if (job.time_limit > 0)
        job.deadline = clock_ms() + 1000 * (int64_t)job.time_limit;
}

static void run_out_of_time(const char *rank_states)
{
    if (job.phase != RUNNING) /* it has ended while its ranks were asked */
        return;
    if (rank_states)
        output_say(rank_states);
    say(text_format("stopping the job after %d s (%s sets this limit)", job.time_limit,
                    job.time_limit_name));
    interrupt(EXIT_TIMED_OUT, SIGTERM, false);
}

static void advance_phase(void)
{
    if (job.phase == RUNNING) {
        job.deadline = NEVER;
        where_ask(run_out_of_time);
        return;
    }
    if (job.phase == ENDING) {
        tree_order(order_for_all(ORDER_SIGNAL_ALL, SIGTERM));
        enter_phase(STOPPING, TERMINATE_GRACE_MS);
        return;
    }
    if (job.phase == SAVING && job.grace > 0)
        say(text_format(
            "killing what still runs %d s after the signal (TUTTI_GRACE sets this limit)",
            job.grace));
    kill_job();
}

static int64_t earlier(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

/* Returns when to call again, or NEVER. */
static int64_t watch_saving(void)
{
    int64_t now = clock_ms();
    if (job.phase == SAVING && job.hosts_done_saving == job.layout.host_count)
        enter_phase(STOPPING, earlier(job.short_grace_end, job.deadline) - now);
    if (job.phase == SAVING && now >= job.hint_due) {
        say(text_format("the ranks have %d s to stop; Ctrl-C again kills them", job.grace));
        job.hint_due = NEVER;
    }
    return job.phase == SAVING ? job.hint_due : NEVER;
}

static void supervise(void)
{
    while (!ranks_are_gone()) {
        int64_t due = earlier(output_tick(), watch_saving());
        if (output_error() == EPIPE) /* as in `mpiexec ... | head` */
            interrupt(EXIT_SIGNAL_BASE + SIGPIPE, SIGTERM, false);
        ranks_serve(earlier(due, job.deadline));
        check_barrier();
        if (!ranks_are_gone() && clock_ms() >= job.deadline)
            advance_phase();
    }
}

static void finish_output(int ranks)
{
    ranks_drain_output();
    for (int rank = 0; rank < ranks; rank++)
        output_flush(rank);
    if (output_error() == EPIPE) {
        decide(EXIT_SIGNAL_BASE + SIGPIPE);
    } else if (output_error()) {
        say(text_format("some output was lost: %s", strerror(output_error())));
        decide(EXIT_FAILURE);
    }
}

static void print_statuses(int ranks)
{
    struct buffer list = {0};
    char number[16];
    for (int rank = 0; rank < ranks; rank++)
        buffer_append(&list, number, sprintf(number, " %d", job.statuses[rank]));
    say(text_format("exit statuses by rank:%.*s", (int)list.length, list.bytes));
    buffer_free(&list);
}

/* Ctrl-Z stops the guard and this host's ranks. We stay up, to stop the others and keep the links
 * alive. */
static void take_job_control(struct guard *guard)
{
    sigaddset(&guard->signals, SIGTSTP);
    sigaddset(&guard->signals, SIGCONT);
    sigprocmask(SIG_BLOCK, &guard->signals, NULL);
}

static void start_other_hosts(const struct options *options)
{
    if (job.layout.has_local_agent && job.layout.hosts[1].ranks[0] == 0)
        input_share();
    description_prepare(options);
    tree_start_agents(description_write);
}

/* Many unequal hosts take more than one value holds. MPICH then compares host names instead. */
static void publish_mapping(const char *mapping)
{
    size_t length = strlen(mapping);
    if (length < PMI_MAX_VALUE) {
        kvs_put("PMI_process_mapping", mapping);
        return;
    }
    for (size_t part = 0; part * PMI_MAX_VALUE < length; part++) {
        char key[48], value[PMI_MAX_VALUE + 1];
        sprintf(key, "tutti-mapping-%zu", part);
        snprintf(value, sizeof value, "%s", mapping + part * PMI_MAX_VALUE);
        kvs_put(key, value);
    }
}

int job_run(struct options *options, struct guard *guard)
{
    char *mapping = layout_plan(&job.layout, options);
    publish_mapping(mapping);
    free(mapping);
    sprintf(kvs_name, "tutti_%d_%x", getpid(), (unsigned)clock_ms());
    set_time_limit(options);
    job.grace = setting_number("TUTTI_GRACE");
    profile_init(options, &job.layout);
    job.guard = guard;
    job.running = options->ranks;
    bool spans_hosts = job.layout.host_count > 1;
    if (spans_hosts)
        take_job_control(guard);

    events_init();
    capture_choose_style(&options->output);
    output_init(options, &job.layout);
    job.statuses =
        options->prints_statuses ? allocated(calloc(options->ranks, sizeof *job.statuses)) : NULL;
    survival_init(options, &job.layout);
    tree_init(&job.layout, options->outlives_ranks, on_report, ranks_obey);
    registry_init(&job.layout, options->ranks);
    exchange_init(job.layout.hosts->rank_count, options->outlives_ranks);
    where_init(options, &job.layout, guard->pid);
    stacks_init(options->ranks, guard->pid);
    ranks_init(options, &job.layout, guard, on_signal);
    if (spans_hosts)
        start_other_hosts(options);
    while (job.phase == RUNNING && ranks_start_next())
        ;
    supervise();
    if (spans_hosts)
        guard_kill_descendants();
    finish_output(options->ranks);
    char *last_states = job.is_signalled ? where_recall() : NULL;
    if (last_states)
        say(last_states);
    if (job.statuses)
        print_statuses(options->ranks);
    if (job.signalled_agent)
        say(job.signalled_agent);
    collector_report();
    if (!profile_write())
        decide(EXIT_FAILURE);
    return job.status;
}
