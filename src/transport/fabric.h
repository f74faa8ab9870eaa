/* The transport between hosts as a whole: starting, polling, sleeping, failing and finishing. */
#ifndef TRANSPORT_FABRIC_H
#define TRANSPORT_FABRIC_H

#include "base/compiler.h"
#include "transport/provider.h"

extern bool fabric_is_open;
extern struct provider_traits fabric_traits;

/* Collective over the job, after segment_attach, and when all ranks have met for the
 * last time; but see bootstrap_is_loose. They do nothing in a job on one host. */
void fabric_start(void);
void fabric_finish(void);

/* Undoes fabric_finish, and returns whether it could. */
bool fabric_resume(void);

/* Sends what is due, and collects what has finished for arrival.h and bulk.h. */
void fabric_poll(void);

/* As readers_sleep, but the network ends it too. */
void fabric_sleep(int64_t nanoseconds);

/* With the courier's lock: a transfer with a rank has failed, or a rank has long refused a first
 * one. The next poll reports it. */
void fabric_fail(int rank, const char *cause);
void fabric_suspect(int rank, int seconds);

/* As error_die, but only one rank of the job speaks. */
COLD PRINTF_LIKE(1) _Noreturn void fabric_die(const char *format, ...);
COLD _Noreturn void fabric_reject(int rank); /* for a frame that makes no sense */

#endif
