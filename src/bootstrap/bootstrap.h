/* Who this process is, and how it finds the others: through a launcher, or alone. */
#ifndef BOOTSTRAP_BOOTSTRAP_H
#define BOOTSTRAP_BOOTSTRAP_H

#include "bootstrap/job.h"
#include <stdbool.h>
#include <stddef.h>

/* Fills in `job`. These end the process, saying why, if the launcher fails them. */
void bootstrap_start(void);
void bootstrap_finish(void);

/* What one rank puts, every rank can get after the next barrier. Values hold no blanks. A
 * key is put by one rank only, its owner, under which PMIx files it. */
void bootstrap_put(const char *key, const char *value);
void bootstrap_barrier(void);
void bootstrap_get(int owner, const char *key, char *value, size_t capacity);

/* A get that does not wait, so that many can be under way. It returns false, having asked nothing,
 * if bootstrap_get must serve: other launchers copy the store to every host at a barrier, and
 * without a barrier the key may not have been put yet. */
bool bootstrap_look_up(int owner, const char *key);

/* Returns the owner of a value that has come, or -1. One thread at a time may call this, even while
 * another is in some other call of this file. */
int bootstrap_take_found(char *value, size_t capacity);

/* These need a registry. The first reports a step to it, and returns the news. REGISTRY_SESSION
 * also undoes bootstrap_finish. The second returns a descriptor of the memory that this host's
 * ranks share, which starts empty; or -1 with errno set. */
int bootstrap_ask_registry(enum registry_step step, int about);
int bootstrap_take_memory(void);

/* These are for a job that outlives its ranks. The first returns the socket of bootstrap/notice.h.
 * The second enters a barrier, and does not wait for its notice. The third has mpiexec end a rank,
 * or expect this one's end. */
int bootstrap_take_notices(void);
void bootstrap_enter_quiet_barrier(void);
void bootstrap_condemn(int rank, int exit_code);

/* Asks to be the rank that explains the job's failure. Only our own launcher can choose among the
 * hosts; any other is taken to agree. Safe in a signal handler. */
bool bootstrap_claim_report(void);

/* The memory of observe/status_page.h, or NULL unless our own launcher has that version of the
 * page. */
void *bootstrap_map_status_page(int version);

/* Ends the whole job with this exit code. */
_Noreturn void bootstrap_abort(int exit_code);

#endif
