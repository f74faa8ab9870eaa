/* The one report that a failing job writes, and warnings. */
#ifndef CHECK_REPORT_H
#define CHECK_REPORT_H

#include "check/place.h"
#include "check/table.h"
#include "object/comm.h"

/* Its texts may hold places. */
struct report {
    struct text heading, advice;
    struct table table;
};

/* For a rank that has failed, but has lost election_claim_failure: the winner explains the failure
 * and ends the job. Returns if that does not happen in time. Safe in a signal handler. */
void report_await_end(void);
enum { REPORT_SECONDS = 10 }; /* how long the others wait */

/* Whether no rank has yet warned of this site of ours. */
bool report_claim_warning(uintptr_t site);

/* A hook, or NULL: adds a line that any report of this rank's should have. */
extern void (*report_remark)(struct text *text, bool may_use_heap);

/* See table_add_rows. */
void report_add_rows(struct report *report, peer_id rank, const char *lines);

/* These print a report with like rows folded together, and free its rows. */
void report_warn(struct report *report);
_Noreturn void report_end_job(struct report *report, int error_class);

/* Writes finished text to the standard error stream. Safe in a signal handler. */
void report_write(struct text *text);

/* "rank 3 on HOST" */
void report_add_this_rank(struct text *text);

/* A communicator's name, or else where it was made. NULL is one that has been freed. */
void report_add_comm(struct text *text, const struct comm *comm);

/* Reports an error of the current call, unless another rank has reported first, and ends the job.
 */
_Noreturn void report_fatal_error(int code);

/* Prints the same report, and goes on. */
void report_error(int code);

/* Warns of an error of the current call, once for its site. */
void report_warn_of_error(int code);

/* Returns the code; but where checking only warns, does so and returns MPI_SUCCESS. */
int report_or_warn(int code);

#endif
