/* Makes sure that no process of a job outlives mpiexec. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* How long ranks get to clean up after mpiexec is told to stop. */
enum { INTERRUPT_GRACE_MS = 2000 };

struct guard {
    int epilogue_seconds; /* set first: how long the child may go on once the job is stopped */
    pid_t pid;
    sigset_t signals;       /* blocked: SIGCHLD, and those that the guard passes on */
    sigset_t original_mask; /* for the ranks */
};

/* Forks, and returns only in the child, which runs the job. The process that the user started
 * stays behind as the guard, and exits with the child's status. */
void guard_start(struct guard *guard);

/* Whether a signal that the guard passes on ends the job, or is only a message to the ranks. */
bool guard_signal_ends_job(int signal);

/* Helpers are the children that lead to agents. The two calls after these leave them alone. */
void guard_add_helper(pid_t pid);
void guard_forget_helper(pid_t pid);
/* Asks it to end. From then on it is like any other process of the job. */
void guard_end_helper(pid_t pid);

void guard_signal_descendants(int signal);
/* Returns when they are all gone. */
void guard_kill_descendants(void);

bool guard_has_children(void);
