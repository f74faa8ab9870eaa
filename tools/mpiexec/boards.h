/* The boards of this host's ranks; see observe/board.h. A rank can write anything to its own. */
#pragma once

#include "observe/ledger.h"

/* Exits if the job is profiled and there is no memory for that. Otherwise ranks can do without. */
void boards_init(int job_ranks, int local_ranks, bool with_ledgers);

/* Answers a rank's cmd=get_board. Returns false if it has not. */
bool boards_hand_over(int local_rank, int socket);

/* NULL unless the rank has taken it. */
struct board *boards_of(int local_rank);

/* The events that each ledger holds. */
uint32_t boards_event_capacity(void);
