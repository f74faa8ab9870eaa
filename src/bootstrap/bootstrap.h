/* Who this process is, and how it finds the others: through a launcher, or alone. */
#ifndef BOOTSTRAP_BOOTSTRAP_H
#define BOOTSTRAP_BOOTSTRAP_H

#include "bootstrap/roll.h"
#include <stdbool.h>
#include <stddef.h>

extern struct job {
    int rank, size;
    int application; /* which of the launcher's programs this is, or -1 */
    bool has_launcher;
    bool has_finished; /* the launcher no longer stops this rank if another fails */
    bool has_roll;     /* the launcher keeps one, and the job has several ranks */
    int news;          /* the latest from the roll */
    int launcher_cpus; /* with a roll: those that it has for the ranks of this host */
} job;

/* Fills in `job`. These end the process, saying why, if the launcher fails them. */
void bootstrap_start(void);
void bootstrap_finish(void);

/* What one rank puts, every rank can get after the next barrier. Values hold no blanks. A
 * key is put by one rank only, its owner, under which PMIx files it. */
void bootstrap_put(const char *key, const char *value);
void bootstrap_barrier(void);
void bootstrap_get(int owner, const char *key, char *value, size_t capacity);

/* These need a roll. The first takes a step on it, and returns the news. ROLL_SESSION also undoes
 * bootstrap_finish. The second returns a descriptor of what all ranks of this host get, which
 * starts empty; or -1 with errno set. */
int bootstrap_call_roll(enum roll_step step, int about);
int bootstrap_take_memory(void);

/* Whether the ranks start without barriers, so that bootstrap_get waits for its value; and whether
 * they end without meeting, so that bootstrap_barrier is among those that were released. */
static inline bool bootstrap_is_loose(void)
{
    return job.news & ROLL_LOOSE;
}

static inline bool bootstrap_has_parted(void)
{
    return job.news & ROLL_PARTED;
}

/* Asks to be the rank that explains the job's failure. Only our own launcher can choose among the
 * hosts; any other is taken to agree. Safe in a signal handler. */
bool bootstrap_claim_report(void);

/* The memory of observe/board.h, or NULL unless our own launcher has it in this version. */
void *bootstrap_map_board(int version);

/* Ends the whole job with this exit code. */
_Noreturn void bootstrap_abort(int exit_code);

#endif
