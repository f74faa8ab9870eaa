/* The meeting of a file's ranks, in the collective calls other than accesses. */
#ifndef IO_VOTE_H
#define IO_VOTE_H

#include "check/collective_kind.h"
#include "io/file.h"

struct vote {
    /* How this rank fared: an error in its arguments, or an errno from trying to do `action`. */
    int code, number;
    const char *action;
    /* An argument that must be equal on all ranks, and its name. */
    int64_t same;
    const char *same_name;
    int64_t own;
    int64_t *all; /* NULL, or room for every rank's `own` */
};

/* Fails on all ranks if it does on any. Afterwards they agree on the shared pointer. */
int vote_hold(struct file *file, enum collective_kind kind, struct vote vote);

/* Waits for this rank's nonblocking collective accesses, which need the view and the descriptor. */
void vote_await_exchanges(struct file *file);

#endif
