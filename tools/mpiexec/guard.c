/* Makes sure that no process of a job outlives mpiexec.
 *
 * A process that gets SIGKILL cannot clean up, so there are two: the guard, and its child that
 * runs the job. Each adopts orphans, and kills them all if the other dies. That finds processes
 * behind shells and in other sessions, and lets the ranks stay in the terminal's process group. */
#include "guard.h"

#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GUARD_DIED SIGRTMIN
#define OWN_CHILDREN "/proc/thread-self/children"

enum { HELPER_GRACE_MS = 500, POLL_MS = 10 };

/* The pids of children that are not the job's. In the guard, those of the shell that became
 * mpiexec, like the tee of `> >(tee log)`; in its child, the helpers. */
static struct buffer bystanders;

/* Calls `visit` for each pid in a /proc list. Async-signal-safe. */
static void for_each_child(const char *list, void (*visit)(pid_t child, void *data), void *data)
{
    int fd = open(list, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char text[1024];
    pid_t child = 0;
    for (ssize_t length; (length = read(fd, text, sizeof text)) > 0;) {
        for (ssize_t i = 0; i < length; i++) {
            if (text[i] != ' ') {
                child = 10 * child + (text[i] - '0');
            } else if (child > 0) {
                visit(child, data);
                child = 0;
            }
        }
    }
    close(fd);
}

static bool has_children(idtype_t type, pid_t id)
{
    siginfo_t info;
    return waitid(type, id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool guard_has_children(void)
{
    return has_children(P_ALL, 0);
}

static pid_t *find_bystander(pid_t child)
{
    for (size_t i = 0; i < bystanders.length / sizeof child; i++)
        if (((pid_t *)bystanders.bytes)[i] == child)
            return (pid_t *)bystanders.bytes + i;
    return NULL;
}

static bool is_job_child(pid_t child)
{
    /* /proc may belong to another pid namespace */
    return !find_bystander(child) && has_children(P_PID, child);
}

static void note_bystander(pid_t child, void *unused)
{
    (void)unused;
    buffer_append(&bystanders, &child, sizeof child);
}

void guard_add_helper(pid_t pid)
{
    note_bystander(pid, NULL);
}

void guard_forget_helper(pid_t pid)
{
    pid_t *entry = find_bystander(pid);
    if (entry)
        *entry = 0;
}

void guard_end_helper(pid_t pid)
{
    guard_forget_helper(pid);
    if (has_children(P_PID, pid)) /* else the number may be another's by now */
        kill(pid, SIGTERM);
}

static void list_family(pid_t child, void *pids)
{
    buffer_append(pids, &child, sizeof child);
    char *pattern = text_format("/proc/%d/task/*/children", child); /* a list for each thread */
    glob_t lists;
    if (glob(pattern, GLOB_NOSORT, NULL, &lists) == 0) {
        for (size_t i = 0; i < lists.gl_pathc; i++)
            for_each_child(lists.gl_pathv[i], list_family, pids);
        globfree(&lists);
    }
    free(pattern);
}

static void list_job_family(pid_t child, void *pids)
{
    if (is_job_child(child))
        list_family(child, pids);
}

void guard_signal_descendants(int signal)
{
    /* Parents first, or a shell would see its command end and go on to the next one. */
    struct buffer pids = {0};
    for_each_child(OWN_CHILDREN, list_job_family, &pids);
    for (size_t i = 0; i < pids.length / sizeof(pid_t); i++)
        kill(((pid_t *)pids.bytes)[i], signal);
    buffer_free(&pids);
}

static void kill_child(pid_t child, void *killed)
{
    *(int *)killed += is_job_child(child) && kill(child, SIGKILL) == 0;
}

void guard_kill_descendants(void)
{
    /* Each generation that dies leaves us the next. */
    for (;;) {
        int killed = 0;
        for_each_child(OWN_CHILDREN, kill_child, &killed);
        if (killed == 0)
            return;
        while (killed-- > 0)
            wait(NULL);
    }
}

static int epilogue_seconds;

/* A handler, since the job may be stuck in a write to a full pipe. */
static void on_guard_death(int signal)
{
    (void)signal;
    guard_kill_descendants();
    if (!epilogue_seconds)
        _exit(EXIT_FAILURE);
    alarm(epilogue_seconds);
    kill(getpid(), SIGTERM);
}

bool guard_signal_ends_job(int signal)
{
    return signal != SIGUSR1 && signal != SIGUSR2;
}

static void count_living(pid_t child, void *count)
{
    *(int *)count += is_job_child(child) && waitpid(child, NULL, WNOHANG) == 0;
}

/* An srun that has been left behind needs a moment to end its step on the other host. */
static void let_helpers_finish(void)
{
    for (int waited = 0, living = 1; living && waited < HELPER_GRACE_MS; waited += POLL_MS) {
        living = 0;
        for_each_child(OWN_CHILDREN, count_living, &living);
        poll(NULL, 0, living ? POLL_MS : 0);
    }
}

static _Noreturn void leave_after(int status, int interruption)
{
    if (WIFSIGNALED(status) || WEXITSTATUS(status) != 0) {
        let_helpers_finish();
        guard_kill_descendants();
    }
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    if (interruption)
        _exit(EXIT_SIGNAL_BASE + interruption);
    die(EXIT_SIGNAL_BASE + WTERMSIG(status), "the process that ran the job was killed by signal %d",
        WTERMSIG(status));
}

static _Noreturn void watch_over(pid_t runner, const sigset_t *signals)
{
    /* Past this, the runner is stuck on output that nobody reads. */
    const struct timespec patience = {.tv_sec = INTERRUPT_GRACE_MS / 1000 + 1 + epilogue_seconds};
    for (int interruption = 0;;) {
        siginfo_t info;
        int status, signal = sigtimedwait(signals, &info, interruption ? &patience : NULL);
        if (signal == SIGCHLD) {
            if (waitpid(runner, &status, WNOHANG) == runner)
                leave_after(status, interruption);
        } else if (signal > 0) {
            if (info.si_code != SI_KERNEL || signal == SIGHUP) /* keys reach the whole group */
                kill(runner, signal);
            if (!interruption && guard_signal_ends_job(signal))
                interruption = signal;
        } else if (errno == EAGAIN) {
            kill(runner, SIGKILL);
        }
    }
}

static void block_signals(struct guard *guard)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(&guard->signals);
    for (size_t i = 0; i < LENGTH_OF(handled); i++)
        sigaddset(&guard->signals, handled[i]);

    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler == SIG_IGN) /* nohup */
        sigdelset(&guard->signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, exit statuses would be lost */

    sigset_t blocked = guard->signals;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &guard->original_mask);
}

void guard_start(struct guard *guard)
{
    epilogue_seconds = guard->epilogue_seconds;
    block_signals(guard);
    if (guard_has_children())
        for_each_child(OWN_CHILDREN, note_bystander, NULL);
    guard->pid = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t runner = fork();
    if (runner < 0)
        die(EXIT_FAILURE, "cannot start a process: %m");
    if (runner > 0)
        watch_over(runner, &guard->signals);

    buffer_free(&bystanders);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigaction(GUARD_DIED, &(struct sigaction){.sa_handler = on_guard_death}, NULL);
    prctl(PR_SET_PDEATHSIG, GUARD_DIED);
    if (getppid() != guard->pid)
        _exit(EXIT_FAILURE);
}
