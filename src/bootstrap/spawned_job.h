/* The jobs that this process has spawned. Each runs under an mpiexec of its own, which is a child
 * of this process, writes to its output, and stops the job if this process dies, unless
 * both jobs outlive their ranks. */
#ifndef BOOTSTRAP_SPAWNED_JOB_H
#define BOOTSTRAP_SPAWNED_JOB_H

#include "base/list.h"
#include <sched.h>

struct spawned_job {
    struct link link;
    pid_t pid;
    /* The writing end of a pipe. It polls as failed once the job is over, and when it is closed the
     * kernel sends the launcher SIGTERM. */
    int lifeline;
};

/* Runs mpiexec on these CPUs, with one more variable; `arguments[0]` is left for its path. Returns
 * NULL with errno set if that fails. */
struct spawned_job *spawned_job_start(char **arguments, char *variable, const cpu_set_t *cpus);

/* Must follow spawned_job_start. A job that has not started well is stopped, and its exit status
 * does not count. */
void spawned_job_settle(struct spawned_job *child, bool has_started);

/* The exit status of the first spawned job that has failed so far, or 0. */
int spawned_jobs_failure(void);

/* Has this process wait for its spawned jobs when it exits, and then fail if one has. */
void spawned_jobs_await_at_exit(void);

#endif
