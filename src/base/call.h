/* The MPI call that this thread is in, and the one lock that guards the library. */
#ifndef BASE_CALL_H
#define BASE_CALL_H

#include "base/compiler.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum call_form { CALL_BLOCKING, CALL_NONBLOCKING, CALL_PERSISTENT };

/* Whose conventions an attribute's value, or a callback and its state, follow. */
enum language {
    LANGUAGE_C,
    LANGUAGE_FORTRAN,        /* an INTEGER(MPI_ADDRESS_KIND) */
    LANGUAGE_FORTRAN_INTEGER /* a plain INTEGER, in the calls of MPI-1 */
};

struct call {
    const char *function; /* NULL outside MPI */
    const void *site;     /* the return address in the caller */
    int holds_lock;       /* over 1 in a signal handler that has interrupted a call */
    int cause;            /* when the call returns MPI_ERR_IN_STATUS: the first error in a status */
    enum language language; /* set only by the calls that take such a value */
    /* For a crash report: the buffers of the latest call that had any. Its name and then theirs
     * follow each other as strings, up to an empty one. */
    const char *buffer_names;
    const void *buffers[2];
    /* Set with call_blame. It holds a reference. */
    struct object *blamed;
    struct ledger_lane *lane; /* where a profile times this call, or NULL */
};

extern _Thread_local struct call this_call __attribute__((tls_model("initial-exec")));

/* Whether threads may call at once. Only then do ordinary calls take the lock. */
extern bool call_threads_multiple;

void call_lock(void);
void call_unlock(void);

/* Lets the threads that are waiting for the lock have it first. Returns whether there were any. */
bool call_yield_lock(void);

/* A program's callback runs between these two, so that it can make MPI calls of its own. */
struct call call_suspend(void);
void call_resume(struct call saved);

/* Sends this call's error to the handler of an object that is not among its arguments, such as the
 * communicator of a request. Only for a call that will return an error. */
void call_blame(struct object *object);

#endif
