/* Serves the PMI-1 wire protocol, on a socket for each rank. */
#pragma once

#include <stdbool.h>

enum pmi_state { PMI_UNUSED, PMI_ACTIVE, PMI_FINALIZED };

/* What the job needs to hear of. */
struct pmi_listener {
    void (*aborted)(int rank, int code);
    /* The rank is the job's first failure, and has written its own report. */
    void (*reported)(int rank);
    /* `what` completes a sentence that starts with the rank. */
    void (*misbehaved)(int rank, const char *what);
};

void pmi_init(int ranks, const struct pmi_listener *listener);

/* Returns the rank's end of its socket, for the caller to close, or -1 with errno. */
int pmi_open(int rank, int program_index);

/* Serves what a rank sent before it exited. Returns the state that it left in. */
enum pmi_state pmi_close(int rank);

/* Returns a rank that has exited and so keeps others in a barrier for ever, or -1. */
int pmi_missing_rank(void);
