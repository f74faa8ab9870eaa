/* Serves the PMI-1 wire protocol, on a socket for each rank. */
#pragma once

#include "command_line/request.h"

#include <stddef.h>

enum { PMI_MAX_VALUE = 1024 };

enum pmi_state { PMI_UNUSED, PMI_ACTIVE, PMI_FINALIZED };

/* A rank has aborted or broken the protocol. `what` completes a sentence that starts with it. */
typedef void pmi_failure_handler(int local_rank, int status, const char *what);

/* If the options hold the ranks, it serves none before pmi_let_go. */
void pmi_init(const struct options *options, int local_ranks, pmi_failure_handler *on_failure);
void pmi_let_go(int started_ranks);

/* Returns the rank's end of its socket, for the caller to close, or -1 with errno. */
int pmi_open(int local_rank, int rank, int program_index);

/* Serves what a rank sent before it exited. Returns the state that it left in. */
enum pmi_state pmi_close(int local_rank);
/* The same state, but the rank's children can go on using its socket. */
enum pmi_state pmi_state_of(int local_rank);

/* The answers to requests that were reported. The value of an unknown key is NULL. */
void pmi_give_value(int local_rank, const char *value);
void pmi_give_found(int local_rank, int number, const char *value);
void pmi_give_claim_reply(int local_rank, bool is_granted);
void pmi_give_news(int local_rank, int news);
void pmi_release_barrier(void);
void pmi_release_round(int round, int news);

void pmi_give_deaths(const char *ranks, size_t bytes); /* as in ORDER_DEATHS */

/* The exit status for the code of an MPI_Abort, which it reads from text. */
int pmi_status_of_abort(const char *exitcode, int *code);
