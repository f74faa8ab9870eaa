/* Starting and reaping the launchers of spawned jobs. */
#include "bootstrap/spawned_job.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/program_file.h"
#include "bootstrap/job.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SIGNAL_BASE = 128 };

static struct link living = LIST_INITIALIZER(living);
static int failure;
static pid_t parent;

static void reap(int options)
{
    LIST_FOR_EACH(link, &living) {
        struct spawned_job *child = (struct spawned_job *)link;
        int status = 0; /* if the program has reaped it */
        if (TEMP_FAILURE_RETRY(waitpid(child->pid, &status, options)) == 0)
            continue;
        if (!failure)
            failure = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
        close(child->lifeline);
        list_remove(link);
        free(child);
    }
}

int spawned_jobs_failure(void)
{
    reap(WNOHANG);
    return failure;
}

void spawned_job_settle(struct spawned_job *child, bool has_started)
{
    if (has_started) {
        list_append(&living, &child->link);
        return;
    }
    if (job.outlives_ranks)
        kill(child->pid, SIGTERM);
    close(child->lifeline);
    TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
    free(child);
}

static void await_all(int status, void *unused)
{
    (void)unused;
    if (getpid() != parent) /* a forked child has spawned no job */
        return;
    process_flush_streams();
    reap(0);
    if (failure && !status)
        exit(failure); /* glibc goes on with the remaining handlers */
}

void spawned_jobs_await_at_exit(void)
{
    parent = getpid();
    if (failure || !list_is_empty(&living))
        on_exit(await_all, NULL);
}

static char **environment_with(char *variable)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **entries = memory_array(count + 2, sizeof *entries);
    entries[0] = variable;
    memcpy(entries + 1, environ, count * sizeof *entries);
    return entries;
}

/* Returns an errno value. */
static int run(pid_t *pid, char **arguments, char *variable, int lifeline)
{
    sigset_t none;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lifeline, lifeline); /* keeps it open */
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char **entries = environment_with(variable);
    int error = posix_spawn(pid, arguments[0], &actions, &attributes, arguments, entries);
    free(entries);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* The launcher must not inherit this rank's binding. */
static int run_unbound(pid_t *pid, char **arguments, char *variable, int lifeline,
                       const cpu_set_t *cpus)
{
    cpu_set_t own;
    bool has_moved =
        !sched_getaffinity(0, sizeof own, &own) && !sched_setaffinity(0, sizeof *cpus, cpus);
    int error = run(pid, arguments, variable, lifeline);
    if (has_moved)
        sched_setaffinity(0, sizeof own, &own);
    return error;
}

struct spawned_job *spawned_job_start(char **arguments, char *variable, const cpu_set_t *cpus)
{
    char path[PATH_MAX];
    int ends[2];
    pid_t pid = 0;
    reap(WNOHANG);
    errno = ENOENT;
    if (!program_file_beside_library(TUTTI_MPIEXEC_FROM_LIBRARY, path, sizeof path) ||
        pipe2(ends, O_CLOEXEC))
        return NULL;
    arguments[0] = path;
    int error = run_unbound(&pid, arguments, variable, ends[0], cpus);
    arguments[0] = NULL;
    if (!error && !job.outlives_ranks) {
        fcntl(ends[0], F_SETOWN, pid);
        fcntl(ends[0], F_SETSIG, SIGTERM);
        fcntl(ends[0], F_SETFL, O_ASYNC);
    }
    close(ends[0]);
    if (error)
        close(ends[1]);
    struct spawned_job child = {.pid = pid, .lifeline = ends[1]};
    errno = error;
    return error ? NULL : memory_copy_of(&child, sizeof child);
}
