/* Runs a job: starts its ranks, judges how each one ends, and stops the rest after a failure. */
#include "job.h"

#include "events.h"
#include "output.h"
#include "pmi.h"
#include "spawn.h"
#include "support.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* When all ranks give up together, the one that prints why is often not the first to exit. */
    LAST_WORDS_MS = 50,
    /* For what the ranks left running, such as a gzip that takes their output. */
    LEFTOVER_WAIT_MS = 2000,
    TERMINATE_GRACE_MS = 400,
    NOBODY = -1,
    ANY_CHILD = -1,
};

/* A job only moves down this list, and ends early once it has no processes. */
enum phase {
    RUNNING,
    ENDING,   /* SIGTERM follows at the deadline */
    STOPPING, /* SIGKILL follows at the deadline */
    OVER,
};

struct rank {
    pid_t pid; /* 0 unless running */
    enum pmi_state last_state;
};

static struct {
    const struct guard *guard;
    struct rank *ranks;
    int size, running;
    enum phase phase;
    int64_t deadline;
    pid_t ended_child; /* the first since children were last reaped, or 0 */
    bool decided;      /* the first failure has been seen */
    int reporter;      /* it has explained that failure itself, and its end gives the status */
    int status;
    struct watch signals;
} job = {.deadline = NEVER, .reporter = NOBODY};

static void enter_phase(enum phase phase, int duration_ms)
{
    if (phase > job.phase) {
        job.phase = phase;
        job.deadline = clock_ms() + duration_ms;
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

static void blame(int rank, int status, const char *what)
{
    if (rank == job.reporter) {
        job.status = status;
        job.reporter = NOBODY;
    } else if (decide(status)) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host);
        char *message = text_format("rank %d on %s %s", rank, host, what);
        output_drain(rank);
        output_say(message);
        free(message);
    }
}

/* Ends the job, though not before a rank that is reporting has finished, core dump and all. */
static void fail(int rank, int status, const char *what)
{
    blame(rank, status, what);
    if (job.reporter == NOBODY)
        enter_phase(ENDING, LAST_WORDS_MS);
}

static void on_abort(int rank, int code)
{
    char *what = text_format("called MPI_Abort with code %d", code);
    int status = code & 0xff;
    fail(rank, code != 0 && status == 0 ? EXIT_FAILURE : status, what);
    free(what);
}

static void on_report(int rank)
{
    if (decide(EXIT_FAILURE))
        job.reporter = rank;
}

static void on_misbehaviour(int rank, const char *what)
{
    fail(rank, EXIT_FAILURE, what);
}

/* `signal` is what the ranks still need to be sent, or 0. */
static void interrupt(int cause, int signal)
{
    decide(EXIT_SIGNAL_BASE + cause);
    job.reporter = NOBODY;
    if (job.phase < STOPPING && signal)
        guard_signal_descendants(signal);
    enter_phase(STOPPING, INTERRUPT_GRACE_MS);
}

static void signal_ranks(int signal)
{
    for (int rank = 0; rank < job.size; rank++)
        if (job.ranks[rank].pid)
            kill(job.ranks[rank].pid, signal);
}

static void read_signals(struct watch *watch)
{
    struct signalfd_siginfo info;
    while (read(watch->fd, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        if (signal == SIGCHLD)
            job.ended_child = job.ended_child ? job.ended_child : (pid_t)info.ssi_pid;
        else if (guard_signal_ends_job(signal)) /* the terminal has told the ranks itself */
            interrupt(signal, info.ssi_code == SI_KERNEL ? 0 : signal);
        else if ((pid_t)info.ssi_pid == job.guard->pid)
            signal_ranks(signal);
    }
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

static void judge_exit(int rank, int wait_status)
{
    read_signals(&job.signals); /* a rank that Ctrl-C killed is not to blame */
    enum pmi_state state = job.ranks[rank].last_state = pmi_close(rank);
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                        : EXIT_SIGNAL_BASE + WTERMSIG(wait_status);
    if (status == 0 && state != PMI_ACTIVE && rank != job.reporter)
        return;

    char *what = describe_exit(wait_status, state);
    if (state == PMI_FINALIZED && rank != job.reporter)
        blame(rank, status, what); /* no rank depends on it any more */
    else
        fail(rank, status ? status : EXIT_FAILURE, what);
    free(what);
}

/* Returns what waitpid does. */
static pid_t reap(pid_t wanted)
{
    int status;
    pid_t pid = waitpid(wanted, &status, WNOHANG);
    for (int rank = 0; pid > 0 && rank < job.size; rank++) {
        if (job.ranks[rank].pid == pid) {
            job.ranks[rank].pid = 0;
            job.running--;
            judge_exit(rank, status);
            break;
        }
    }
    return pid;
}

static void reap_children(void)
{
    /* waitpid goes in order of birth, but the first to die is the one to blame. */
    pid_t pid = job.ended_child;
    job.ended_child = 0;
    reap(pid);
    while ((pid = reap(ANY_CHILD)) > 0)
        ;
    if (pid < 0)
        job.phase = OVER;
    else if (job.running == 0)
        enter_phase(ENDING, LEFTOVER_WAIT_MS);
}

static void check_barrier(void)
{
    int rank = pmi_missing_rank();
    if (rank != NOBODY && job.phase == RUNNING)
        fail(rank, EXIT_FAILURE,
             job.ranks[rank].last_state == PMI_UNUSED
                 ? "exited without calling MPI_Init, while other ranks wait for it"
                 : "exited while other ranks wait for it in another MPI_Init");
}

static void advance_phase(void)
{
    if (job.phase == ENDING)
        guard_signal_descendants(SIGTERM);
    if (job.phase == STOPPING) {
        signal_ranks(SIGKILL);
        guard_kill_descendants();
    }
    enter_phase(job.phase == ENDING ? STOPPING : OVER, TERMINATE_GRACE_MS);
}

static void supervise(void)
{
    while (job.phase != OVER) {
        int64_t output_due = output_tick();
        if (output_error() == EPIPE) /* as in `mpiexec ... | head` */
            interrupt(SIGPIPE, SIGTERM);
        if (!job.ended_child)
            events_serve(output_due < job.deadline ? output_due : job.deadline);
        if (job.ended_child)
            reap_children();
        check_barrier();
        if (job.phase != OVER && clock_ms() >= job.deadline)
            advance_phase();
    }
}

static void start_rank(struct spawn_request request, int program_index)
{
    struct spawn_failure failure;
    pid_t pid = -1;
    request.pmi_fd = pmi_open(request.rank, program_index);
    if (request.pmi_fd >= 0 && output_open(request.rank, &request.output_fd, &request.error_fd)) {
        pid = spawn_rank(&request, &failure);
        close(request.pmi_fd);
        close(request.output_fd);
        if (request.error_fd != request.output_fd)
            close(request.error_fd);
    } else {
        failure.status = EXIT_FAILURE;
        failure.reason = text_format("cannot start: %m; check the limit on open files (ulimit -n)");
    }
    if (pid > 0) {
        job.ranks[request.rank].pid = pid;
        job.running++;
        read_signals(&job.signals); /* a large job takes long enough to be interrupted */
    } else {
        fail(request.rank, failure.status, failure.reason);
        free(failure.reason);
        job.ended_child = ANY_CHILD; /* if there is none, no SIGCHLD will say so */
    }
}

static void start_ranks(const struct options *options)
{
    struct cpus allowed = {0};
    if (sched_getaffinity(0, sizeof allowed, allowed.set) != 0)
        die(EXIT_FAILURE, "sched_getaffinity: %m");
    struct cpus *plan = binding_plan(options->bind_to, &allowed, job.size);

    for (int index = 0, rank = 0; index < options->program_count; index++) {
        const struct program *program = &options->programs[index];
        for (int i = 0; i < program->ranks && job.phase == RUNNING; i++, rank++)
            start_rank((struct spawn_request){.program = program,
                                              .rank = rank,
                                              .cpus = plan ? &plan[rank] : NULL},
                       index);
    }
    free(plan);
}

static void finish_output(void)
{
    for (int rank = 0; rank < job.size; rank++)
        output_drain(rank);
    if (output_error() == EPIPE) {
        decide(EXIT_SIGNAL_BASE + SIGPIPE);
    } else if (output_error()) {
        char *message = text_format("some output was lost: %s", strerror(output_error()));
        output_say(message);
        free(message);
        decide(EXIT_FAILURE);
    }
}

int job_run(const struct options *options, const struct guard *guard)
{
    static const struct pmi_listener listener = {on_abort, on_report, on_misbehaviour};
    spawn_init(options, &guard->original_mask);
    events_init();
    output_init(options->ranks, options->tag_output);
    pmi_init(options->ranks, &listener);

    job.guard = guard;
    job.size = options->ranks;
    job.ranks = allocated(calloc(job.size, sizeof *job.ranks));
    job.signals = (struct watch){signalfd(-1, &guard->signals, SFD_CLOEXEC), read_signals};
    if (job.signals.fd < 0)
        die(EXIT_FAILURE, "signalfd: %m");
    events_add(&job.signals);

    start_ranks(options);
    supervise();
    finish_output();
    return job.status;
}
