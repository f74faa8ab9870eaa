/* Runs a job from the root of the tree: judges how each rank ends, and stops the rest after a
 * failure. */
#include "job.h"

#include "attendance.h"
#include "brief.h"
#include "capture.h"
#include "events.h"
#include "exchange.h"
#include "input.h"
#include "kvs.h"
#include "output.h"
#include "own_settings.h"
#include "pmi.h"
#include "profile/harvest.h"
#include "profile/profile.h"
#include "ranks.h"
#include "spawn.h"
#include "tree.h"
#include "where/where.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* When all ranks give up together, the one that prints why is often not the first to exit. */
    LAST_WORDS_MS = 50,
    /* For what the ranks left running, such as a gzip that takes their output. */
    LEFTOVER_WAIT_MS = 2000,
    TERMINATE_GRACE_MS = 400,
    EXIT_TIMED_OUT = 124, /* as from timeout(1) */
};

/* A job only moves down this list, and ends early once it has no processes. */
enum phase {
    RUNNING,  /* the deadline is the user's time limit */
    ENDING,   /* SIGTERM follows at the deadline */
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
    bool decided; /* the first failure has been seen */
    int reporter; /* it has explained that failure itself, and its end gives the status */
    int status;
    bool has_met_open_mpi;    /* what follows is pages of its complaints */
    struct message first_end; /* of a rank, which no barrier can do without */
    enum pmi_state first_end_state;
} job = {.deadline = NEVER, .reporter = NOBODY, .first_end.rank = NOBODY};

static void enter_phase(enum phase phase, int duration_ms)
{
    if (phase > job.phase) {
        job.phase = phase;
        job.deadline = phase == KILLED ? NEVER : clock_ms() + duration_ms;
    }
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
        char *message = text_format("rank %d on %s %s", report->rank,
                                    job.layout.hosts[report->host].name, what);
        output_flush(report->rank);
        output_say(message);
        free(message);
    }
}

/* Ends the job, though not before a rank that is reporting has finished, core dump and all. */
static void fail(const struct message *report, int status, const char *what)
{
    blame(report, status, what);
    if (job.reporter == NOBODY)
        enter_phase(ENDING, LAST_WORDS_MS);
}

static void fail_host(const struct message *report)
{
    /* A rank that is reporting may have been on that host, or be explaining its absence. */
    if (decide(report->value) || job.reporter != NOBODY)
        output_say(report->text);
    job.reporter = NOBODY;
    enter_phase(ENDING, LAST_WORDS_MS);
}

static void judge_claim(const struct message *report)
{
    /* A rank that failed after MPI_Finalize stops nobody, so the job may yet fail for good. */
    bool is_granted = job.phase == RUNNING && job.reporter == NOBODY;
    if (is_granted && decide(EXIT_FAILURE))
        job.reporter = report->rank;
    tree_order((struct message){ORDER_VERDICT, report->host, report->rank, is_granted, 0, NULL});
}

static struct message order_for_all(enum message_type type, int signal)
{
    return (struct message){.type = type, .host = EVERY_HOST, .value = signal};
}

/* A terminal tells this host's ranks itself. */
static void interrupt(int status, int signal, bool from_terminal)
{
    decide(status);
    job.reporter = NOBODY;
    if (job.phase < STOPPING) {
        tree_cancel_logins();
        (from_terminal ? tree_order_below : tree_order)(order_for_all(ORDER_SIGNAL_ALL, signal));
    }
    enter_phase(STOPPING, INTERRUPT_GRACE_MS);
}

static void on_signal(const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    if (signal == SIGTSTP || signal == SIGCONT)
        tree_order_below(order_for_all(ORDER_SIGNAL_ALL, signal == SIGTSTP ? SIGSTOP : SIGCONT));
    else if (guard_signal_ends_job(signal))
        interrupt(EXIT_SIGNAL_BASE + signal, signal, info->ssi_code == SI_KERNEL);
    else if ((pid_t)info->ssi_pid == job.guard->pid)
        tree_order(order_for_all(ORDER_SIGNAL_RANKS, signal));
}

static char *describe_exit(int status, enum pmi_state state)
{
    if (WIFEXITED(status))
        return text_format("exited with status %d%s", WEXITSTATUS(status),
                           state == PMI_ACTIVE ? " without calling MPI_Finalize" : "");
    int signal = WTERMSIG(status);
    const char *name = sigabbrev_np(signal);
    if (!name)
        return text_format("was killed by signal %d", signal);
    return text_format("was killed by SIG%s (%s%s)", name,
                       signal == SIGKILL ? "by a user, or for lack of memory" : strsignal(signal),
                       WCOREDUMP(status) ? ", core dumped" : "");
}

static void judge_exit(const struct message *report)
{
    enum pmi_state state = (enum pmi_state)report->text[0];
    if (job.first_end.rank == NOBODY) {
        job.first_end = *report;
        job.first_end_state = state;
    }
    int wait_status = report->value;
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                        : EXIT_SIGNAL_BASE + WTERMSIG(wait_status);
    if (status == 0 && state != PMI_ACTIVE && report->rank != job.reporter)
        return;

    char *what = describe_exit(wait_status, state);
    if (state == PMI_FINALIZED && report->rank != job.reporter)
        blame(report, status, what); /* no rank depends on it any more */
    else
        fail(report, status ? status : EXIT_FAILURE, what);
    free(what);
}

static void judge_output(const struct message *report)
{
    if (memmem(report->text, report->length, OPEN_MPI_COMPLAINT, strlen(OPEN_MPI_COMPLAINT))) {
        job.has_met_open_mpi = true;
        fail(report, EXIT_CANNOT_RUN,
             "runs a program built with Open MPI, which would make each rank a job of its own; "
             "rebuild it with Tutti's mpicc, or start it with Open MPI's mpirun");
    }
    if (!job.has_met_open_mpi)
        output_take(report);
}

static void on_report(const struct message *report)
{
    switch (report->type) {
    case REPORT_OUTPUT:
        judge_output(report);
        break;
    case REPORT_INPUT_TAKEN:
        input_was_taken();
        break;
    case REPORT_CLAIM:
        judge_claim(report);
        break;
    case REPORT_ROLL:
        attendance_serve(report);
        break;
    case REPORT_ENDED:
        where_take(report);
        attendance_note_end(report);
        judge_exit(report);
        if (--job.running == 0)
            enter_phase(ENDING, LEFTOVER_WAIT_MS);
        break;
    case REPORT_FAILED:
        fail(report, report->value, report->text);
        break;
    case REPORT_HOST_FAILED:
        fail_host(report);
        break;
    case REPORT_STATE:
        where_take(report);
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
    const struct message *absentee = attendance_find_absentee(&has_come_before);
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
    job.time_limit =
        options->timeout < 0 ? setting_number(job.time_limit_name, 0) : options->timeout;
    if (job.time_limit > 0)
        job.deadline = clock_ms() + 1000 * (int64_t)job.time_limit;
}

static void run_out_of_time(const char *whereabouts)
{
    if (job.phase != RUNNING) /* it has ended while its ranks were asked */
        return;
    if (whereabouts)
        output_say(whereabouts);
    char *message = text_format("stopping the job after %d s (%s sets this limit)", job.time_limit,
                                job.time_limit_name);
    output_say(message);
    free(message);
    interrupt(EXIT_TIMED_OUT, SIGTERM, false);
}

static void advance_phase(void)
{
    if (job.phase == RUNNING) {
        job.deadline = NEVER;
        where_ask(run_out_of_time);
        return;
    }
    tree_order(job.phase == ENDING ? order_for_all(ORDER_SIGNAL_ALL, SIGTERM)
                                   : order_for_all(ORDER_KILL, 0));
    enter_phase(job.phase == ENDING ? STOPPING : KILLED, TERMINATE_GRACE_MS);
}

static void supervise(void)
{
    while (!ranks_are_gone()) {
        int64_t output_due = output_tick();
        if (output_error() == EPIPE) /* as in `mpiexec ... | head` */
            interrupt(EXIT_SIGNAL_BASE + SIGPIPE, SIGTERM, false);
        ranks_serve(output_due < job.deadline ? output_due : job.deadline);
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
        char *message = text_format("some output was lost: %s", strerror(output_error()));
        output_say(message);
        free(message);
        decide(EXIT_FAILURE);
    }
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
    brief_prepare(options);
    tree_start_agents();
    for (int host = 1; host < job.layout.host_count; host++)
        if (job.layout.hosts[host].ranks[0] == 0)
            input_start_sending(host);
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
    profile_init(options, &job.layout);
    job.guard = guard;
    job.running = options->ranks;
    bool spans_hosts = job.layout.host_count > 1;
    if (spans_hosts)
        take_job_control(guard);

    events_init();
    capture_choose_style();
    output_init(options->ranks, options->tag_output);
    tree_init(&job.layout, on_report, ranks_obey);
    attendance_init(&job.layout, options->ranks);
    exchange_init(job.layout.hosts->rank_count);
    where_init(options, &job.layout, guard->pid);
    ranks_init(options, &job.layout, guard, on_signal);
    if (spans_hosts)
        start_other_hosts(options);
    while (job.phase == RUNNING && ranks_start_next())
        ;
    supervise();
    if (spans_hosts)
        guard_kill_descendants();
    finish_output(options->ranks);
    harvest_report();
    if (!profile_write())
        decide(EXIT_FAILURE);
    return job.status;
}
